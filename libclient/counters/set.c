#include <pthread.h>
#include <string.h>
#include <sys/param.h>

#include "libclient/counters/self_counters.h"
#include "libclient/papi_private/papi_private.h"
#include "libclient/sessions/reading.h"
#include "libclient/sessions/session.h"
#include "libclient/support/reentry.h"
#include "proto/error.h"

enum {
	SPARES_MAX = 8,
};

#define NOBODY UINT64_MAX

enum set_state {
	SET_NEVER_STARTED,
	SET_RUNNING,
	SET_STOPPED,
};

struct pc_set {
	struct pc_self_counters counters;
	enum set_state state;
	bool has_read;   /* since it last counted from zero */
	enum pc_gap gap; /* since then too */
	uint64_t thread; /* the serial number of the one that it counts, or 0 for the process */
	/* The same, while its counts are exact up to its fast reads' baseline, or NOBODY. */
	uint64_t fast_reader;
	char *events;
	struct pc_counter_reading from[PC_ROW_MAX], to[PC_ROW_MAX];
	struct pc_reading *reading;
	struct pc_set *next_spare;
};

/*
 * Descriptors stay charged to the user until their thread ends. So a thread keeps the sets that it
 * closed last, and opening the same events again costs nothing.
 */
static pthread_key_t spares_key;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static PC_THREAD_LOCAL uint64_t own_serial;

/* Unlike a thread's id or address, never used again. */
static uint64_t thread_serial(void)
{
	static _Atomic uint64_t last;

	return own_serial ? own_serial : (own_serial = ++last);
}

static void free_sets(void *list)
{
	PC_INSIDE;

	for (struct pc_set *set = list, *next; set; set = next) {
		next = set->next_spare;
		pc_self_counters_close(&set->counters);
		pc_reading_free(set->reading);
		free(set->events);
		free(set);
	}
}

PC_DEFINE_AUTO(struct pc_set *, free_sets)

static void create_key(void)
{
	pthread_key_create(&spares_key, free_sets);
}

static struct pc_set *take_spare(const char *events)
{
	struct pc_set *spares = pthread_getspecific(spares_key), **link = &spares, *set;

	while ((set = *link) &&
	       (set->counters.pid != pc_process_id() || strcmp(set->events, events) != 0))
		link = &set->next_spare;
	if (set) {
		*link = PC_MOVE(set->next_spare);
		pthread_setspecific(spares_key, spares);
	}
	return set;
}

static void keep_spare(struct pc_set *set)
{
	struct pc_set *last = set;

	pc_self_counters_enable(&set->counters, false);
	set->state = SET_NEVER_STARTED;
	set->fast_reader = NOBODY;
	set->reading->metrics = NULL;
	pc_arena_clear(&set->reading->texts);
	set->next_spare = pthread_getspecific(spares_key);
	pthread_setspecific(spares_key, set);

	for (size_t count = 1; count < SPARES_MAX && last->next_spare; count++)
		last = last->next_spare;
	free_sets(PC_MOVE(last->next_spare));
}

static int set_new(const char *events, enum pc_scope scope, struct pc_set **ret)
{
	PC_AUTO(free_sets) struct pc_set *set = calloc(1, sizeof(*set));

	if (!set || !(set->events = strdup(events)))
		return pc_fail_no_memory();
	int r = pc_self_counters_open(
		&set->counters,
		(struct pc_counters_request){ .events = set->events, .scope = scope });
	if (r < 0)
		return r;
	if (!(set->reading = pc_reading_new(set->counters.n_listed)))
		return pc_fail_no_memory();

	set->thread = scope == PC_SCOPE_THREAD ? thread_serial() : 0;
	pc_self_counters_enable(&set->counters, false);
	*ret = PC_MOVE(set);
	return 0;
}

int pc_set_open(const char *events, enum pc_scope scope, struct pc_set **ret)
{
	PC_INSIDE;

	if (!ret || (unsigned)scope > PC_SCOPE_PROCESS)
		return pc_fail(-EINVAL, "a set needs a pc_scope, and a place for its handle");
	if (!events)
		events = pc_default_events();

	pthread_once(&once, create_key);
	struct pc_set *spare = scope == PC_SCOPE_THREAD ? take_spare(events) : NULL;
	if (!spare)
		return set_new(events, scope, ret);
	*ret = spare;
	return 0;
}

int pc_set_open_metrics(const char *events, const char *metrics, enum pc_scope scope,
                        struct pc_set **ret)
{
	PC_INSIDE;
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	PC_AUTO(free_sets) struct pc_set *set = NULL;
	struct pc_formulas formulas = { 0 };

	if (!metrics || !*metrics || !ret)
		return pc_set_open(events, scope, ret);

	int r = pc_request_metrics(events, metrics, &arena, &events, &formulas);
	if (r == 0)
		r = pc_set_open(events, scope, &set);
	if (r == 0 && (r = pc_reading_set_formulas(set->reading, formulas)) == 0)
		*ret = PC_MOVE(set);
	return r;
}

void pc_set_close(struct pc_set *set)
{
	PC_INSIDE;

	if (set && set->thread == thread_serial() && set->counters.pid == pc_process_id() &&
	    !set->counters.session && !set->counters.partial_reason)
		keep_spare(set);
	else
		free_sets(set);
}

static int check_usable(const struct pc_set *set)
{
	if (!set)
		return pc_fail(-EINVAL, "the set is NULL");
	if (set->counters.pid != pc_process_id())
		return pc_fail(-ESRCH,
		               "this set counts the parent process; open another after fork()");
	return 0;
}

static int check_started(const struct pc_set *set)
{
	int r = check_usable(set);

	if (r == 0 && set->state == SET_NEVER_STARTED)
		return pc_fail(-ENODATA,
		               "the set has never been started; call pc_set_start() first");
	return r;
}

static __attribute__((cold, noinline)) void
read_after_outage(struct pc_set *set, struct pc_counter_reading *row, enum pc_moment edge)
{
	struct pc_self_counters *counters = &set->counters;
	struct pc_counter_reading last[PC_ROW_MAX];

	set->gap = counters->outage;
	memcpy(last, row, (1 + counters->n_events) * sizeof(*row));
	if ((set->thread && set->thread != thread_serial()) || !pc_self_counters_resume(counters))
		return;
	pc_self_counters_read_slowly(counters, row, edge, true);
	if (row != set->from)
		pc_row_carry_over(set->from, last, row, counters->n_events);
}

PC_HOT void reading(struct pc_set *set, struct pc_counter_reading *row, enum pc_moment edge)
{
	struct pc_self_counters *counters = &set->counters;
	bool is_own_thread = set->thread == thread_serial();

	set->fast_reader = NOBODY;
	while (!is_own_thread || !pc_fast_read(&counters->fast, edge, row)) {
		pc_self_counters_read_slowly(counters, row, edge, is_own_thread);
		if (__builtin_expect(counters->outage, 0))
			read_after_outage(set, row, edge);
		/* A fast read after it keeps the slow one out of the counts. */
		if (edge == PC_ENDING || !pc_fast_read_is_on(&counters->fast))
			return;
	}
}

static const char *partial_reason(const struct pc_set *set)
{
	return set->counters.partial_reason ? set->counters.partial_reason
	                                    : pc_gap_reason(set->gap);
}

static struct pc_value measure_event(const struct pc_set *set, size_t event)
{
	const struct pc_self_counters *counters = &set->counters;
	struct pc_value value = counters->events[event];
	struct pc_counter_reading difference = { 0 };

	pc_counter_reading_add_difference(&difference, &set->from[1 + event], &set->to[1 + event]);
	pc_value_measure(&value, &difference, set->to[0].value - set->from[0].value,
	                 counters->incomplete >> event & 1 ? PC_REASON_OTHER_CORES
	                                                   : partial_reason(set));
	return value;
}

static const struct pc_reading *measure(struct pc_set *set)
{
	const struct pc_self_counters *counters = &set->counters;

	set->reading->elapsed_ns = (uint64_t)(set->to[0].value - set->from[0].value);
	for (size_t i = 0; i < counters->n_listed; i++) {
		struct pc_value *value = &set->reading->values[i];
		int64_t before = set->has_read ? value->count : 0;

		*value = measure_event(set, i);
		for (size_t further = counters->n_listed; further < counters->n_events; further++) {
			if (counters->term_of[further] == i + 1) {
				struct pc_value term = measure_event(set, further);

				pc_value_add_term(value, &term);
			}
		}
		/* An estimate could otherwise shrink as it learns more. */
		if (value->coverage < 1 && value->status != PC_NOT_COUNTED && value->count < before)
			value->count = before;
		if (counters->app_counters[i] && !pc_app_was_published(counters->app_counters[i]))
			pc_value_withhold(value, PC_REASON_UNPUBLISHED);
	}
	set->has_read = true;
	return set->reading;
}

static void forget_so_far(struct pc_set *set)
{
	set->has_read = false;
	set->gap = PC_GAP_NONE;
	set->counters.incomplete = 0;
	memcpy(set->from, set->to,
	       (1 + set->counters.n_events) * sizeof(struct pc_counter_reading));
}

static void count_from_now(struct pc_set *set)
{
	set->has_read = false;
	reading(set, set->from, PC_BEGINNING);
	set->gap = PC_GAP_NONE;
	set->counters.incomplete = 0;
}

int pc_set_start(struct pc_set *set)
{
	int r = check_usable(set);

	if (r < 0)
		return r;
	if (set->state == SET_RUNNING)
		return pc_fail(-EALREADY, "the set is running; reset it, or stop it first");
	pc_self_counters_enable(&set->counters, true);
	count_from_now(set);
	set->state = SET_RUNNING;
	return 0;
}

int pc_set_reset(struct pc_set *set)
{
	int r = check_usable(set);

	if (r == 0 && set->state == SET_RUNNING)
		count_from_now(set);
	else if (r == 0)
		forget_so_far(set);
	return r;
}

int pc_set_read(struct pc_set *set, const struct pc_reading **ret)
{
	int r = check_started(set);

	if (r < 0)
		return r;
	if (set->state == SET_RUNNING)
		reading(set, set->to, PC_ENDING);
	if (ret)
		*ret = measure(set);
	return 0;
}

static __attribute__((noinline)) int inexact_counts(struct pc_set *set, int64_t *counts)
{
	const struct pc_reading *reading = measure(set);
	enum pc_status worst = PC_EXACT;

	/* PAPI's values have no status, so only an error can say that a stretch is missing. */
	if (set->gap || !set->counters.is_open)
		return pc_fail(-EIO, "the set has missed counts: %s", partial_reason(set));
	for (size_t i = 0; i < reading->size; i++) {
		counts[i] = reading->values[i].count;
		if (reading->values[i].status > worst)
			pc_error_point_to(reading->values[i].reason);
		worst = MAX(worst, reading->values[i].status);
	}
	return (int)worst;
}

/* Returns whether they are all exact. */
static bool exact_counts(const struct pc_set *set, int64_t *counts)
{
	int64_t any_flaw = (int64_t)(set->counters.incomplete |
	                             (set->counters.n_events - set->counters.n_listed) | set->gap |
	                             set->counters.outage);

	for (size_t i = 1; i <= set->counters.n_listed; i++) {
		counts[i - 1] = set->to[i].value - set->from[i].value;
		any_flaw |= (set->to[i].lost_ns - set->from[i].lost_ns) |
		            set->counters.events[i - 1].status;
	}
	return !any_flaw && !set->counters.partial_reason;
}

int pc_papi_set_counts(struct pc_set *set, int64_t *counts, bool then_reset)
{
	int r = check_usable(set);

	if (r < 0)
		return r;
	reading(set, set->to, PC_ENDING);

	bool is_exact = exact_counts(set, counts);
	int status = is_exact ? PC_EXACT : inexact_counts(set, counts);
	if (is_exact && pc_fast_read_is_on(&set->counters.fast))
		set->fast_reader = set->thread;
	if (then_reset)
		forget_so_far(set);
	return status;
}

/* Returns whether the baseline is still of that generation. */
PC_HOT bool counts_from_sample(const struct pc_set *set, long long *counts, uint32_t generation)
{
	const struct pc_fast_read *fast = &set->counters.fast;
	const struct pc_term *terms = fast->terms;
	size_t i = 0;

	do {
		counts[i] = pc_event_growth(&terms, PC_BASELINE, PC_ENDING);
		counts[i] += fast->baseline[1 + i].value - set->from[1 + i].value;
	} while (++i != set->counters.n_events);
	return pc_fast_read_generation(fast) == generation;
}

/* Apart, so that a set of hardware events pays nothing for its call of the C library. */
static __attribute__((noinline)) int read_with_clock(int handle, long long *counts,
                                                     pc_papi_read *otherwise, struct pc_set *set,
                                                     uint32_t generation)
{
	if (pc_sample(&set->counters.fast, PC_ENDING) &&
	    counts_from_sample(set, counts, generation))
		return 0;
	return otherwise(handle, counts);
}

int pc_papi_set_read_fast(int handle, long long *counts, pc_papi_read *otherwise,
                          struct pc_set *set)
{
	uint32_t generation = pc_fast_read_generation(&set->counters.fast);

	/* A child of a raw fork has none of the pages. */
	if (set->fast_reader != own_serial || set->counters.pid != *pc_known_pid)
		return otherwise(handle, counts);
	if (set->counters.software.page)
		return read_with_clock(handle, counts, otherwise, set, generation);
	if (pc_sample_counters(&set->counters.fast, PC_ENDING) &&
	    counts_from_sample(set, counts, generation))
		return 0;
	return otherwise(handle, counts);
}

int pc_set_stop(struct pc_set *set, const struct pc_reading **ret)
{
	int r = pc_set_read(set, ret);

	if (r == 0) {
		pc_self_counters_enable(&set->counters, false);
		set->state = SET_STOPPED;
	}
	return r;
}

/* Coverage is weighted by time. A part that was not counted leaves the sum partial. */
static void add_value(struct pc_value *sum, uint64_t sum_ns, const struct pc_value *part,
                      uint64_t part_ns)
{
	bool one_is_missing = (sum->status == PC_NOT_COUNTED) != (part->status == PC_NOT_COUNTED);

	sum->count += part->count;
	if (part_ns && sum->coverage != part->coverage)
		sum->coverage += (part->coverage - sum->coverage) * (double)part_ns /
		                 (double)(sum_ns + part_ns);
	if (part->status > sum->status) {
		sum->status = part->status;
		sum->reason = part->reason;
	}
	if (one_is_missing)
		sum->status = PC_PARTIAL;
}

static bool has_same_events(const struct pc_reading *total, const struct pc_self_counters *counters)
{
	for (size_t i = 0; i < total->size && i < counters->n_listed; i++)
		if (strcmp(total->values[i].event, counters->events[i].event) != 0)
			return false;
	return total->size == counters->n_listed;
}

int pc_set_accumulate(struct pc_set *set, struct pc_reading **total)
{
	const struct pc_reading *part = NULL;

	int r = pc_set_read(set, &part);
	if (r < 0)
		return r;
	if (!total || (*total && !has_same_events(*total, &set->counters)))
		return pc_fail(
			-EINVAL,
			"the total must be NULL at first, and then from a set of the same events");

	bool is_first = !*total;
	if (is_first && !(*total = pc_reading_new(part->size)))
		return pc_fail_no_memory();
	if (is_first && (r = pc_reading_set_formulas(*total, pc_reading_formulas(part))) < 0) {
		pc_reading_free(PC_MOVE(*total));
		return r;
	}
	for (size_t i = 0; i < part->size; i++) {
		if (is_first)
			(*total)->values[i] = part->values[i];
		else
			add_value(&(*total)->values[i], (*total)->elapsed_ns, &part->values[i],
			          part->elapsed_ns);
	}
	(*total)->elapsed_ns += part->elapsed_ns;
	forget_so_far(set);
	return 0;
}
