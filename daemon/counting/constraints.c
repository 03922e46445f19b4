#include "daemon/counting/constraints.h"

#include <linux/perf_event.h>
#include <string.h>

#include "daemon/counting/opener_client.h"
#include "daemon/hash.h"
#include "daemon/random.h"

enum {
	CLASSES_MAX = 32,
	FACTS_MAX = 16384,
};

/* An event's class, or whether a sum of classes fits. Keys are random, so they do not meet. */
static struct fact {
	uint64_t key, value;
	UT_hash_handle hh;
} * facts;

/* The first event that was seen of each class, on each core PMU. */
static struct classes {
	size_t count;
	struct example {
		struct encoding event;
		size_t copies; /* that fit at once */
	} examples[CLASSES_MAX];
} classes_of_pmu[CORE_PMUS_MAX];

void constraints_forget(void)
{
	HASH_FREE_ALL(facts);
}

static const struct fact *recall(uint64_t key)
{
	const struct fact *fact;

	HASH_FIND_BYHASHVALUE(hh, facts, &key, sizeof(key), (unsigned)key, fact);
	return fact;
}

static void remember(uint64_t key, uint64_t value)
{
	struct fact *fact = malloc(sizeof(*fact));

	if (!fact)
		return;
	if (HASH_COUNT(facts) == FACTS_MAX)
		constraints_forget();
	*fact = (struct fact){ .key = key, .value = value };
	HASH_ADD_BYHASHVALUE(hh, facts, key, sizeof(key), (unsigned)key, fact);
}

/* Users choose the events, so they must not be able to foresee it. */
static uint64_t hash_of(const struct encoding *event)
{
	static uint64_t secret;

	if (!secret)
		secret = random_seed();
	uint64_t hash = random_mix(secret + event->type);
	for (size_t i = 0; i < PC_LENGTH(event->config); i++)
		hash = random_mix(hash + event->config[i]);
	return hash;
}

/* Each event was allowed to its own client before it came here. */
static struct opener_request trial_new(void)
{
	return (struct opener_request){ .operation = OPEN_TRIAL,
		                        .client.grants = GRANT_MONITOR,
		                        .cpu = -1,
		                        .members = UINT64_MAX };
}

/* False if the trial is full. Modes have no say in what fits. */
static bool trial_add(struct opener_request *trial, struct encoding event, size_t copies)
{
	event.modes = PC_MODE_USER;
	for (; copies && trial->n_events < PC_EVENTS_MAX; copies--)
		trial->events[trial->n_events++] = event;
	return !copies;
}

/* How many of its events fit, from the first. -errno where the failure says nothing of that. */
static int trial_run(const struct opener_request *trial)
{
	struct opener_reply reply = { 0 };
	struct pc_fds none;

	int r = opener_call(trial, -1, "a trial group", &reply, &none);
	if (r == -EOPNOTSUPP && reply.error != -EBUSY && reply.event >= 0)
		return reply.event;
	return r < 0 ? r : (int)trial->n_events;
}

/* Two filters compete for a register unless they are equal. Generic cache events can hide one. */
static bool may_have_filter(const struct encoding *event)
{
	return event->config[1] || event->config[2] || event->type == PERF_TYPE_HW_CACHE;
}

/* Two events are alike if as many copies fit of either, and those of one shut the other out. */
static const struct encoding *find_alike(struct classes *classes, const struct encoding *event)
{
	struct opener_request trial = trial_new();

	trial_add(&trial, *event, PC_EVENTS_MAX);
	int copies = trial_run(&trial);
	if (copies <= 0)
		return event;

	for (struct example *example = classes->examples;
	     example < classes->examples + classes->count; example++) {
		trial = trial_new();
		if (example->copies == (size_t)copies &&
		    trial_add(&trial, example->event, example->copies) &&
		    trial_add(&trial, *event, 1) && trial_run(&trial) == copies)
			return &example->event;
	}
	if (classes->count < CLASSES_MAX)
		classes->examples[classes->count++] = (struct example){ *event, (size_t)copies };
	return event;
}

static uint64_t class_of(size_t pmu_index, const struct encoding *event)
{
	uint64_t hash = hash_of(event), key = random_mix(hash);
	const struct fact *known = recall(key);

	if (known)
		return known->value;
	if (!may_have_filter(event))
		hash = hash_of(find_alike(&classes_of_pmu[pmu_index], event));
	remember(key, hash);
	return hash;
}

/* Gives those of its events that take a counter there, and returns how many. */
static size_t encode_load(const struct core_pmu *pmu, const struct pmu_load *load,
                          struct encoding *ret)
{
	size_t count = 0;

	core_pmu_encode(pmu, load->events, load->count, load->members, ret);
	for (size_t i = 0; i < load->count; i++)
		if (encodings_on_counters(&ret[i], 1))
			ret[count++] = ret[i];
	return count;
}

struct pmu_load *pmu_load_new(const struct encoding *events, size_t count, uint64_t members)
{
	struct pmu_load *load = calloc(1, sizeof(*load) + count * sizeof(*events));
	struct encoding encoded[PC_EVENTS_MAX];

	if (!load)
		return NULL;
	load->count = count;
	load->members = members;
	memcpy(load->events, events, count * sizeof(*events));
	for (size_t pmu_index = 0; pmu_index < n_core_pmus; pmu_index++)
		for (size_t i = encode_load(&core_pmus[pmu_index], load, encoded); i--;)
			load->classes[pmu_index] += class_of(pmu_index, &encoded[i]);
	return load;
}

bool pmu_loads_are_alike(const struct pmu_load *a, const struct pmu_load *b)
{
	return a && b ? memcmp(a->classes, b->classes, sizeof(a->classes)) == 0 : a == b;
}

bool pmu_load_has_alike(const struct pmu_load *load, const struct encoding *event)
{
	struct encoding encoded[PC_EVENTS_MAX];
	uint64_t class = class_of(0, event);

	for (size_t i = encode_load(core_pmus, load, encoded); i--;)
		if (class_of(0, &encoded[i]) == class)
			return true;
	return false;
}

struct pmu_load *pmu_loads_join(const struct pmu_load *const *loads, size_t count)
{
	size_t n_events = 0;

	for (size_t i = 0; i < count; i++)
		n_events += loads[i]->count;
	struct pmu_load *sum = n_events <= PC_EVENTS_MAX
	                               ? calloc(1, sizeof(*sum) + n_events * sizeof(*sum->events))
	                               : NULL;

	for (size_t i = 0; sum && i < count; i++) {
		for (size_t pmu_index = 0; pmu_index < n_core_pmus; pmu_index++)
			sum->classes[pmu_index] += loads[i]->classes[pmu_index];
		for (size_t event = 0; event < loads[i]->count; event++, sum->count++) {
			bool is_member = event > 0 && (loads[i]->members >> event & 1);

			sum->events[sum->count] = loads[i]->events[event];
			sum->members |= (uint64_t)is_member << sum->count;
		}
	}
	return sum;
}

static bool trial_add_load(struct opener_request *trial, const struct core_pmu *pmu,
                           const struct pmu_load *load)
{
	struct encoding encoded[PC_EVENTS_MAX];
	size_t count = load ? encode_load(pmu, load, encoded) : 0;
	bool has_room = true;

	for (size_t i = 0; i < count; i++)
		has_room = trial_add(trial, encoded[i], 1);
	return has_room;
}

/* With no answer they are let run, and the kernel rotates them if it has to. */
static bool ask_kernel(const struct core_pmu *pmu, const struct pmu_load *const *loads,
                       size_t count, uint64_t key)
{
	struct opener_request trial = trial_new();

	trial_add_load(&trial, pmu, pmu->outsiders);
	for (size_t i = 0; i < count; i++)
		if (!trial_add_load(&trial, pmu, loads[i]))
			return false;

	int fitting = trial_run(&trial);
	if (fitting >= 0)
		remember(key, fitting == (int)trial.n_events);
	return fitting < 0 || fitting == (int)trial.n_events;
}

static bool fit_on(const struct core_pmu *pmu, const struct pmu_load *const *loads, size_t count)
{
	uint64_t key = pmu->outsiders ? pmu->outsiders->classes[pmu - core_pmus] : 0;

	for (size_t i = 0; i < count; i++)
		key += loads[i]->classes[pmu - core_pmus];

	const struct fact *known = recall(key);
	return known ? known->value : ask_kernel(pmu, loads, count, key);
}

bool pmu_loads_fit(const struct core_pmu *pmu, const struct pmu_load *const *loads, size_t count)
{
	if (pmu)
		return fit_on(pmu, loads, count);

	/* A kind of core with nothing free is one that is offline, or out of the daemon's reach. */
	for (pmu = core_pmus; pmu < core_pmus + n_core_pmus; pmu++)
		if (pmu->general && !fit_on(pmu, loads, count))
			return false;
	return true;
}

bool events_fit(const struct encoding *events, size_t count)
{
	PC_AUTO(free) struct pmu_load *load = pmu_load_new(events, count, UINT64_MAX);
	const struct pmu_load *only = load;

	return !load || pmu_loads_fit(NULL, &only, 1);
}
