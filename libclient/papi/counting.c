/* Starting, reading and stopping event sets. */
#include <sched.h>
#include <string.h>
#include <sys/param.h>

#include "libclient/papi/eventset.h"
#include "libclient/papi/library.h"
#include "libclient/papi/overflow.h"
#include "proto/text.h"

/* The handle of the set that this thread last started on itself. Its address names the thread. */
static _Thread_local int own_running = PAPI_NULL;

static bool is_attached(const struct eventset *set)
{
	return set->tid != NOT_ATTACHED || set->cpu != NOT_ATTACHED;
}

static bool thread_is_taken(void)
{
	PAPI_LOCKED;
	const struct eventset *last = own_running == PAPI_NULL ? NULL : eventsets[own_running];

	return last && last->is_running && last->forks == papi_forks &&
	       last->thread == &own_running;
}

static int start_session(struct eventset *set, const char *events)
{
	struct phrase cpu = phrase("%ld", set->cpu == NOT_ATTACHED ? sched_getcpu() : set->cpu);
	pid_t tid = (pid_t)set->tid;
	struct pc_session_options options = {
		.size = sizeof(options),
		.events = events,
		.target = set->inherits || set->granularity == PAPI_GRN_PROC ? PC_TARGET_PROCESS
		                                                             : PC_TARGET_THREAD,
		.pids = &tid,
		.n_pids = tid > 0,
		.cpus = cpu.text,
	};

	if (set->cpu != NOT_ATTACHED || set->granularity == PAPI_GRN_SYS)
		options.target = PC_TARGET_CPUS;
	else if (set->granularity == PAPI_GRN_SYS_CPU)
		options.target = PC_TARGET_MACHINE;
	return pc_session_start(&options, &set->session);
}

/* Counters are opened at each start, since it may be another thread's. Reopening them is free. */
static int open_counters(struct eventset *set, const char *events)
{
	if (is_attached(set) || set->inherits || set->granularity >= PAPI_GRN_SYS)
		return start_session(set, events);
	return pc_set_open(events,
	                   set->granularity == PAPI_GRN_PROC ? PC_SCOPE_PROCESS : PC_SCOPE_THREAD,
	                   &set->counters);
}

static void zero_sde(struct eventset *set)
{
	for (size_t i = 0; set->has_sde && i < set->count; i++)
		if (set->events[i]->sde && !set->events[i]->sde->release)
			set->since[i] = sde_read(set->events[i]->sde, NULL);
}

int PAPI_start(int set)
{
	struct eventset *found;

	int r = eventset_find_stopped(set, &found);
	if (r != PAPI_OK)
		return r;
	if (!found->count)
		return papi_fail_loudly(PAPI_EINVAL, "an event set with no events was started");
	PC_AUTO(free) char *events = eventset_spell(found);
	if (!events)
		return papi_fail(PAPI_ENOMEM);

	bool takes_thread = *events && !is_attached(found);
	if (takes_thread && thread_is_taken())
		return papi_fail_loudly(PAPI_EISRUN,
		                        "a thread runs one event set at a time; stop the other");
	eventset_close(found);
	if ((r = overflows_open(found)) != PAPI_OK)
		return r;
	if (*events && (r = open_counters(found, events)) < 0)
		return papi_fail_loudly(papi_code_of(r), "%s", pc_last_error());

	found->is_running = true;
	found->plain_counters = found->is_in_order && !found->has_sde ? found->counters : NULL;
	found->thread = takes_thread ? &own_running : NULL;
	if (takes_thread)
		own_running = set;
	zero_sde(found);
	free(PC_MOVE(events));
	overflows_start(found, set);
	return found->counters ? papi_code_of(pc_set_start(found->counters)) : PAPI_OK;
}

static int read_session(struct eventset *set, int64_t *counts, bool then_reset)
{
	struct pc_reading *reading = NULL;
	int worst = (then_reset ? pc_session_reset : pc_session_read)(set->session, &reading);

	for (size_t i = 0; i < pc_reading_size(reading); i++) {
		const struct pc_value *value = pc_reading_value(reading, i);

		counts[i] = value->count;
		worst = MAX(worst, (int)value->status);
		if (value->status >= PC_PARTIAL)
			pc_warn(PC_TOPIC_VALUES, "%s is not whole: %s", value->event,
			        value->reason);
	}
	pc_reading_free(reading);
	return worst;
}

/* PAPI has no room for a status, so one that was not asked for goes to stderr. */
static __attribute__((cold)) int tell(const struct eventset *set, int status)
{
	if (status < 0)
		return papi_fail_loudly(papi_code_of(status), "%s", pc_last_error());
	if (status == PC_NOT_COUNTED && !set->is_multiplexed)
		return papi_fail_loudly(PAPI_ECLOST,
		                        "an event was not counted: " PC_REASON_STARVED);
	if (status == PC_NOT_COUNTED)
		pc_warn(PC_TOPIC_VALUES, "a multiplexed set was read before each event had had a "
		                         "turn, so some read 0");
	else if (status == PC_PARTIAL)
		pc_warn(PC_TOPIC_VALUES, "an event set's values miss something: %s",
		        pc_last_error());
	else if (!set->is_multiplexed)
		pc_warn(PC_TOPIC_VALUES,
		        "an event set had to share its counters, so its values are estimates");
	return PAPI_OK;
}

static __attribute__((noinline)) int read_mixed(struct eventset *set, long long *values,
                                                bool then_reset)
{
	int64_t counts[PC_EVENTS_MAX] = { 0 };
	int status = PC_EXACT;

	if (set->counters)
		status = pc_papi_set_counts(set->counters, counts, then_reset);
	else if (set->session)
		status = read_session(set, counts, then_reset);

	for (size_t i = 0; status >= 0 && i < set->count; i++)
		values[i] = set->events[i]->sde ? sde_read(set->events[i]->sde, &set->since[i])
		                                : counts[set->place[i]];
	if (then_reset)
		zero_sde(set);
	return status;
}

static inline int read_values(struct eventset *set, long long *values, bool then_reset)
{
	if (!values || !set->count)
		return papi_fail(PAPI_EINVAL);
	if (!set->is_running) {
		memcpy(values, set->final, set->count * sizeof(*values));
		if (then_reset)
			memset(set->final, 0, sizeof(set->final));
		return PAPI_OK;
	}

	int status = set->plain_counters ? pc_papi_set_counts(set->plain_counters,
	                                                      (int64_t *)values, then_reset)
	                                 : read_mixed(set, values, then_reset);
	return status == PC_EXACT ? PAPI_OK : tell(set, status);
}

static __attribute__((noinline)) int read_any(int set, long long *values)
{
	struct eventset *found;
	int r = eventset_find(set, &found);

	return r == PAPI_OK ? read_values(found, values, false) : r;
}

int PAPI_read(int set, long long *values)
{
	const struct eventset *found = (unsigned)set < EVENTSETS_MAX ? eventsets[set] : NULL;

	return found && found->plain_counters && values
	               ? pc_papi_set_read_fast(set, values, read_any, found->plain_counters)
	               : read_any(set, values);
}

int PAPI_read_ts(int set, long long *values, long long *cycles)
{
	int r = PAPI_read(set, values);

	if (cycles)
		*cycles = PAPI_get_real_cyc();
	return r;
}

int PAPI_accum(int set, long long *values)
{
	long long part[PC_EVENTS_MAX];
	struct eventset *found;

	int r = eventset_find(set, &found);
	if (r != PAPI_OK)
		return r;
	memset(part, 0, found->count * sizeof(*part));
	r = read_values(found, values ? part : NULL, true);
	for (size_t i = 0; values && i < found->count; i++)
		values[i] += part[i];
	return r;
}

int PAPI_reset(int set)
{
	struct eventset *found;

	int r = eventset_find(set, &found);
	if (r != PAPI_OK)
		return r;
	memset(found->final, 0, sizeof(found->final));
	if (!found->is_running)
		return PAPI_OK;

	zero_sde(found);
	if (found->session)
		r = pc_session_reset(found->session, NULL);
	else if (found->counters)
		r = pc_set_reset(found->counters);
	return r < 0 ? tell(found, r) : PAPI_OK;
}

int PAPI_stop(int set, long long *values)
{
	long long final[PC_EVENTS_MAX];
	struct eventset *found;

	int r = eventset_find(set, &found);
	if (r != PAPI_OK)
		return r;
	if (!found->is_running)
		return papi_fail(PAPI_ENOTRUN);

	overflows_stop(found);
	r = read_values(found, found->final, false);
	memcpy(final, found->final, sizeof(final));
	eventset_close(found);
	memcpy(found->final, final, sizeof(final));
	if (values)
		memcpy(values, final, found->count * sizeof(*values));
	return r;
}

int PAPI_write(int set, long long *values)
{
	struct eventset *found;

	int r = eventset_find(set, &found);
	for (size_t i = 0; r == PAPI_OK && i < found->count; i++)
		if (!values || !found->events[i]->sde ||
		    !sde_write(found->events[i]->sde, values[i]))
			r = papi_fail(values ? PAPI_ENOSUPP : PAPI_EINVAL);
	return r;
}

int PAPI_state(int set, int *state)
{
	struct eventset *found;

	int r = eventset_find(set, &found);
	if (r != PAPI_OK)
		return r;
	if (!state)
		return papi_fail(PAPI_EINVAL);
	*state = (found->is_running ? PAPI_RUNNING : PAPI_STOPPED) |
	         (found->is_multiplexed ? PAPI_MULTIPLEXING : 0) |
	         (found->tid != NOT_ATTACHED ? PAPI_ATTACHED : 0) |
	         (found->cpu != NOT_ATTACHED ? PAPI_CPU_ATTACHED : 0) | overflows_state(found);
	return PAPI_OK;
}
