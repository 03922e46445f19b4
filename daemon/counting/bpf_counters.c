#include "daemon/counting/bpf_counters.h"

#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "daemon/counting/mux.h"
#include "proto/error.h"

static struct bpf_counters *all;
static void (*observer)(struct bpf_counters *bpf, bool is_leaving);

struct bpf_counters *bpf_counters_first(void)
{
	return all;
}

void bpf_counters_observe(void (*callback)(struct bpf_counters *bpf, bool is_leaving))
{
	observer = callback;
}

static size_t seen_per_cpu(const struct bpf_source *source)
{
	return 1 + 2 * source->counters->n_events;
}

size_t bpf_counters_n_seen(const struct bpf_source *source)
{
	return source->counters->n_contexts * seen_per_cpu(source);
}

struct context_range bpf_counters_cpus(const struct bpf_counters *bpf, size_t context)
{
	if (bpf->counters->contexts[context].id == CONTEXT_OF_ALL_CPUS)
		return (struct context_range){ 0, bpf->source->counters->n_contexts };
	return (struct context_range){ context, context + 1 };
}

static const __u64 *columns_on(const struct bpf_counters *bpf, const struct row *rows, size_t cpu)
{
	return rows[bpf->source->counters->contexts[cpu].id].columns;
}

static uint64_t new_time_ns(const struct bpf_counters *bpf, const struct row *rows, size_t cpu)
{
	return columns_on(bpf, rows, cpu)[COLUMN_OF_TIME] -
	       bpf->seen[cpu * seen_per_cpu(bpf->source)];
}

static size_t column_of(const struct counter_ref *ref)
{
	return ref->group->columns.first + 1 + (size_t)(ref->member - ref->group->members);
}

/*
 * The time that a group misses, for each unit of time that it has a counter. One that has ended no
 * slice may be running all the time, while others on its CPU take turns.
 */
static double odds_of_missing(const struct counter_ref *ref)
{
	const struct estimator *recent = &ref->estimator;

	if (!mux_group_takes_turns(ref->group) || !recent->seen_running_ns)
		return ref->group->is_paused;
	return recent->seen_enabled_ns / recent->seen_running_ns - 1;
}

/*
 * CPUs may differ both in their rates and in how much they miss. So for the estimator, each CPU's
 * counts are thinned to what it would have seen had it missed as much as the worst.
 */
static void add_growth(struct bpf_counters *bpf, const struct row *rows, size_t context,
                       size_t event)
{
	struct bpf_reading *reading = &bpf->readings[context * bpf->counters->n_events + event];
	struct accum *total = &bpf->counters->contexts[context].counter_refs[event].estimator.total;
	struct context_range cpus = bpf_counters_cpus(bpf, context);
	double worst = 0;

	for (size_t cpu = cpus.first; cpu < cpus.end; cpu++)
		if (bpf_source_ref(bpf->source, cpu, event)->group)
			worst = MAX(worst,
			            odds_of_missing(bpf_source_ref(bpf->source, cpu, event)));

	for (size_t cpu = cpus.first; cpu < cpus.end; cpu++) {
		const struct counter_ref *ref = bpf_source_ref(bpf->source, cpu, event);
		uint64_t time_ns = new_time_ns(bpf, rows, cpu);

		if (!time_ns || !ref->group)
			continue;
		const __u64 *columns = columns_on(bpf, rows, cpu);
		uint64_t *seen = &bpf->seen[cpu * seen_per_cpu(bpf->source) + 1 + 2 * event];
		uint64_t value = ref->member->stand_ins ? 0 : columns[column_of(ref)] - seen[0];
		/* A CPU may add to the row while it is copied. Any excess waits for its time. */
		uint64_t missed_ns = MIN(columns[ref->group->columns.first] - seen[1], time_ns);
		uint64_t running_ns = time_ns - missed_ns;
		double thinning = worst ? 1 - odds_of_missing(ref) / worst : 0;
		uint64_t rest = (uint64_t)(thinning * (double)value);
		uint64_t rest_ns = (uint64_t)(thinning * (double)running_ns);

		seen[0] += value;
		seen[1] += missed_ns;
		total->stand_in_ns += ref->member->stand_ins ? running_ns : 0;
		reading->rest.value += rest;
		reading->rest.running_ns += rest_ns;
		reading->sampled.value += value - rest;
		reading->sampled.enabled_ns += time_ns - rest_ns;
		reading->sampled.running_ns += running_ns - rest_ns;
	}
}

static void mark_partial(struct counters *counters, const char *reason)
{
	if (!counters->partial_reason)
		counters->partial_reason = strdup(reason);
}

/* A source has the CPUs that were present when it was opened. The program also times the others. */
static bool ran_elsewhere(const struct bpf_counters *bpf, const struct row *rows)
{
	for (int cpu = 0; cpu < program.n_cpus; cpu++)
		if (rows[cpu].columns[COLUMN_OF_TIME] &&
		    !pc_cpuset_has(bpf->source->cpus->cpus, cpu))
			return true;
	return false;
}

void bpf_counters_update(struct bpf_counters *bpf)
{
	const struct row *rows = cgroup_row_read(bpf->row);

	if (!rows) {
		mark_partial(bpf->counters, "pcd could not read its BPF map");
		return;
	}
	if (ran_elsewhere(bpf, rows))
		mark_partial(bpf->counters, "it ran on a CPU that was added later; restart pcd");
	for (size_t context = 0; context < bpf->counters->n_contexts; context++)
		for (size_t event = 0; event < bpf->counters->n_events; event++)
			add_growth(bpf, rows, context, event);
	for (size_t cpu = 0; cpu < bpf->source->counters->n_contexts; cpu++)
		bpf->seen[cpu * seen_per_cpu(bpf->source)] += new_time_ns(bpf, rows, cpu);
}

static void read_accums(const struct counters *counters, struct accum *accums)
{
	struct bpf_counters *bpf = counters->method_data;

	bpf_counters_update(bpf);
	for (size_t i = 0; i < counters->n_contexts * counters->n_events; i++) {
		const struct bpf_reading *reading = &bpf->readings[i];
		struct estimator *estimator = bpf_counters_estimator(bpf, i);

		estimator_settle(estimator, &reading->sampled);
		accums[i] = estimator->total;
		accums[i].reading.value += reading->rest.value;
		accums[i].reading.enabled_ns += reading->rest.running_ns;
		accums[i].reading.running_ns += reading->rest.running_ns;
	}
}

/* The time for which a CPU ran the cgroup before it was reopened is known, and is missed time. */
static struct counter_status status_of(const struct counters *counters, size_t context,
                                       size_t event)
{
	const struct bpf_counters *bpf = counters->method_data;
	struct context_range cpus = bpf_counters_cpus(bpf, context);
	struct counter_status any = { 0 };

	for (size_t cpu = cpus.first; cpu < cpus.end; cpu++) {
		struct counter_status one = counters_status(bpf->source->counters, cpu, event);

		any.is_present |= one.is_present;
		any.is_open |= one.is_open;
		any.was_ever_open |= one.was_ever_open;
		any.is_lost |= one.is_lost;
	}
	return any;
}

static void visit_fds(const struct counters *counters, struct fd_visitor visitor)
{
	const struct bpf_counters *bpf = counters->method_data;

	counters_visit_fds(bpf->source->counters, visitor);
	visitor.on_bpf_program(visitor.data);
}

static void release(struct counters *counters)
{
	struct bpf_counters *bpf = counters->method_data;

	if (observer)
		observer(bpf, true);
	DL_DELETE(all, bpf);
	cgroup_row_release(bpf->row);
	bpf_source_unref(bpf->source);
	free(bpf->readings);
	free(bpf);
}

static void save(struct obstack *arena, const struct counters *counters,
                 const struct open_list *open_list, Saved__Counters *saved)
{
	struct bpf_counters *bpf = counters->method_data;
	const struct counters *groups = bpf->source->counters;
	struct snapshot *zeros = arena_alloc(arena, counters_snapshot_size(groups));
	Saved__Bpf *out = saved->bpf = arena_message(arena, &saved__bpf__descriptor);

	memset(zeros, 0, counters_snapshot_size(groups));
	/* The next daemon tells from the groups' last readings whether they were left paused. */
	counters_read_groups(groups);
	out->program = program.id;
	out->places = counters_save_contexts(arena, groups, open_list, zeros);
	out->n_places = groups->n_contexts;
	out->seen = bpf->seen;
	out->n_seen = bpf_counters_n_seen(bpf->source);
	out->columns = arena_alloc(arena, bpf->source->n_held * sizeof(*out->columns));
	for (size_t i = 0; i < bpf->source->n_held; i++) {
		const struct group *group = bpf_source_ref_at(bpf->source, i)->group;

		out->columns[out->n_columns++] = group ? group->columns.first : 0;
	}
}

static const struct counting_method bpf_method = { read_accums, status_of, visit_fds, release,
	                                           save };

/* Whatever is in the row now was counted before. */
static int skip_to_now(struct bpf_counters *bpf)
{
	const struct counters *groups = bpf->source->counters;
	const struct row *rows = cgroup_row_read(bpf->row);
	uint64_t *seen = bpf->seen;

	if (!rows)
		return pc_fail(-EIO, "cannot read pcd's BPF map: %m");
	for (size_t cpu = 0; cpu < groups->n_contexts; cpu++) {
		const __u64 *columns = columns_on(bpf, rows, cpu);

		*seen++ = columns[COLUMN_OF_TIME];
		for (size_t event = 0; event < groups->n_events; event++) {
			const struct counter_ref *ref = bpf_source_ref(bpf->source, cpu, event);

			*seen++ = ref->group ? columns[column_of(ref)] : 0;
			*seen++ = ref->group ? columns[ref->group->columns.first] : 0;
		}
	}
	return 0;
}

int bpf_counters_attach(struct counters *counters, struct bpf_source *source,
                        struct birth_listener *births, bool sums_cpus)
{
	const struct target *target = counters->target;
	size_t n_contexts = sums_cpus ? 1 : source->counters->n_contexts;
	struct bpf_counters *bpf =
		calloc(1, sizeof(*bpf) + bpf_counters_n_seen(source) * sizeof(*bpf->seen));

	if (!bpf)
		return pc_fail_no_memory();
	*bpf = (struct bpf_counters){ .counters = counters, .source = source };
	source->refcount++;
	DL_APPEND(all, bpf);
	counters->method = &bpf_method;
	counters->method_data = bpf;

	if (!(bpf->readings = calloc(n_contexts * counters->n_events + 1, sizeof(*bpf->readings))))
		return pc_fail_no_memory();
	for (size_t i = 0; i < n_contexts; i++)
		if (!counters_add_context(counters, sums_cpus ? CONTEXT_OF_ALL_CPUS
		                                              : source->counters->contexts[i].id))
			return pc_fail_no_memory();
	int r = cgroup_row_hold(target->cgroup_id, cgroup_level(target->cgroup_path), &bpf->row);
	if (r < 0)
		return r;

	if (observer)
		observer(bpf, false);
	counters->birth_ns = births ? birth_listener_claim(births, target->cgroup_id) : 0;
	return counters->birth_ns ? 0 : skip_to_now(bpf);
}
