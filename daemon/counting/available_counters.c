#include "daemon/counting/available_counters.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/param.h>

#include "daemon/counting/opener_client.h"

/* An event that every CPU has, and that any general counter but no other can count. */
static const struct encoding general_event = {
#ifdef __x86_64__
	PERF_TYPE_HARDWARE, PC_MODE_USER, { PERF_COUNT_HW_BRANCH_INSTRUCTIONS }
#else
	ENCODING_ANY_CORE_PMU, PC_MODE_USER, { 0x08 }
#endif
};

/* Events that a PMU may have a counter for, besides its general ones. */
static const uint64_t dedicated_events[] = { PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS,
	                                     PERF_COUNT_HW_REF_CPU_CYCLES };

enum {
	COUNTERS_MAX = 32,
	ALL_DEDICATED = (1 << PC_LENGTH(dedicated_events)) - 1,
};

static struct counter_set held_on_pmu[CORE_PMUS_MAX];

struct question {
	struct core_pmu *pmu;
	const struct pmu_load *const *own;
	size_t n_own;
	bool has_failed;
};

typedef bool room_test(struct question *question, struct counter_set wanted);

static size_t events_of(struct counter_set set, struct encoding *ret)
{
	size_t count = 0;

	for (size_t i = 0; i < PC_LENGTH(dedicated_events); i++)
		if (set.dedicated >> i & 1)
			ret[count++] = (struct encoding){ PERF_TYPE_HARDWARE,
				                          PC_MODE_USER,
				                          { dedicated_events[i] } };
	while (set.general--)
		ret[count++] = general_event;
	return count;
}

static struct pmu_load *load_of(struct counter_set set)
{
	struct encoding events[PC_EVENTS_MAX];

	return pmu_load_new(events, events_of(set, events), UINT64_MAX);
}

static bool really_runs(struct question *question, struct counter_set wanted)
{
	struct opener_request request = { .operation = OPEN_TEST_RUN,
		                          .cpu = core_pmu_first_cpu(question->pmu),
		                          .members = UINT64_MAX };
	struct encoding events[PC_EVENTS_MAX];
	struct pc_fds none;

	request.n_events = (uint32_t)events_of(wanted, events);
	core_pmu_encode(question->pmu, events, request.n_events, UINT64_MAX, request.events);
	int r = opener_call(&request, -1, "a test run", NULL, &none);

	/* Such as for lack of descriptors, which says nothing of the counters. */
	question->has_failed |= r < 0 && r != -EOPNOTSUPP;
	return r == 0;
}

static bool should_run(struct question *question, struct counter_set wanted)
{
	PC_AUTO(free) struct pmu_load *test = load_of(wanted);
	const struct pmu_load *loads[PC_EVENTS_MAX + 1] = { test };

	for (size_t i = 0; i < question->n_own; i++)
		loads[1 + i] = question->own[i];
	question->has_failed |= !test;
	return test && pmu_loads_fit(question->pmu, loads, 1 + question->n_own);
}

/* The most general events that pass, and each dedicated one that passes beside them. */
static struct counter_set find_room(struct question *question, room_test *passes, unsigned guess)
{
	struct counter_set room = { guess, 0 };

	while (room.general && !passes(question, room))
		room.general--;
	while (room.general < COUNTERS_MAX &&
	       passes(question, (struct counter_set){ room.general + 1, 0 }))
		room.general++;
	for (unsigned kind = 1; kind < ALL_DEDICATED; kind <<= 1)
		if (passes(question, (struct counter_set){ room.general, kind }))
			room.dedicated |= kind;
	return room;
}

static bool is_same(struct counter_set a, struct counter_set b)
{
	return a.general == b.general && a.dedicated == b.dedicated;
}

static void suppose(struct core_pmu *pmu, struct counter_set held)
{
	free(pmu->outsiders);
	pmu->outsiders = load_of(held);
}

/* Tries ever more general events beside these dedicated ones, until they leave what was seen. */
static bool explain(struct question *question, struct counter_set seen, unsigned dedicated,
                    struct counter_set *ret)
{
	for (struct counter_set held = { 0, dedicated }; held.general < COUNTERS_MAX;
	     held.general++) {
		suppose(question->pmu, held);
		if (!should_run(question, (struct counter_set){ seen.general, 0 }))
			return false;
		if (is_same(find_room(question, should_run, seen.general), seen)) {
			*ret = held;
			return true;
		}
	}
	return false;
}

struct counter_set available_counters_held(const struct core_pmu *pmu)
{
	return held_on_pmu[pmu - core_pmus];
}

void available_counters_assume(struct core_pmu *pmu, struct counter_set held)
{
	struct question question = { .pmu = pmu };

	held = (struct counter_set){ MIN(held.general, COUNTERS_MAX),
		                     held.dedicated & ALL_DEDICATED };
	held_on_pmu[pmu - core_pmus] = held;
	suppose(pmu, held);

	struct counter_set room = find_room(&question, should_run, pmu->general);
	pmu->general = room.general;
	pmu->dedicated = (unsigned)__builtin_popcount(room.dedicated);
	pmu->dedicated_events = 0;
	for (size_t i = 0; i < PC_LENGTH(dedicated_events); i++)
		pmu->dedicated_events |= (uint64_t)(room.dedicated >> i & 1) << dedicated_events[i];
}

bool available_counters_measure(struct core_pmu *pmu, const struct pmu_load *const *own,
                                size_t n_own)
{
	struct question question = { pmu, own, n_own, false };
	struct counter_set before = available_counters_held(pmu), held = before;
	struct counter_set expected = find_room(&question, should_run, pmu->general);
	struct counter_set seen = find_room(&question, really_runs, expected.general);

	if (question.has_failed || is_same(seen, expected))
		return false;

	/* Beside our own groups there can be several explanations, so the nearest comes first. */
	for (unsigned change = 0; change <= ALL_DEDICATED; change++)
		if (explain(&question, seen, before.dedicated ^ change, &held))
			break;
	available_counters_assume(pmu, held);
	return !is_same(before, held);
}

void available_counters_forget(void)
{
	for (struct core_pmu *pmu = core_pmus; pmu < core_pmus + n_core_pmus; pmu++)
		free(PC_MOVE(pmu->outsiders));
	memset(held_on_pmu, 0, sizeof(held_on_pmu));
}
