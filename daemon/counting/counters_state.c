/* Saving and restoring a struct counters: see daemon/state.h. */
#include <string.h>

#include "daemon/counting/counters.h"
#include "daemon/counting/mux.h"
#include "daemon/counting/pause_state.h"
#include "daemon/counting/pool.h"
#include "daemon/counting/procfs.h"
#include "daemon/fiber.h"
#include "daemon/prepack.h"
#include "proto/error.h"

static Saved__Place *save_context(struct obstack *arena, const struct open_list *open_list,
                                  const struct perf_context *context, const struct accum *baseline)
{
	Saved__Place *saved = arena_message(arena, &saved__place__descriptor);

	saved->id = context->id;
	saved->process = context->process;
	saved->sentinel = context->tracking.fd < 0 ? 0 : event_id_of(context->tracking.fd);
	saved->inherited_dummy = context->dummy.fd < 0 ? 0 : event_id_of(context->dummy.fd);
	saved->clock = context->clock ? group_save(arena, context->clock) : NULL;

	saved->groups = arena_alloc(arena, open_list->n_events * sizeof(*saved->groups));
	for (size_t first = 0; first < open_list->n_events;
	     first += open_list_group_size(open_list, first))
		saved->groups[saved->n_groups++] =
			group_save(arena, context->counter_refs[first].group);

	saved->n_baseline = open_list->n_events;
	for (size_t i = 0; i < open_list->n_events; i++)
		if (context->clock || open_list->only_on[i] || !context->counter_refs[i].group)
			saved->n_latest = open_list->n_events;
	saved->baseline = arena_alloc(arena, saved->n_baseline * sizeof(*saved->baseline));
	saved->latest = arena_alloc(arena, saved->n_latest * sizeof(*saved->latest));
	for (size_t i = 0; i < saved->n_baseline; i++)
		saved->baseline[i] = accum_save(arena, &baseline[i]);
	for (size_t i = 0; i < saved->n_latest; i++)
		saved->latest[i] = accum_save(arena, &context->counter_refs[i].estimator.total);
	return saved;
}

static void save_closed(struct obstack *arena, const struct closed_counter *closed,
                        Saved__Place *saved)
{
	saved->n_latest = saved->n_statuses = saved->n_baseline;
	saved->latest = arena_alloc(arena, saved->n_latest * sizeof(*saved->latest));
	saved->statuses = arena_alloc(arena, saved->n_statuses * sizeof(*saved->statuses));
	for (size_t i = 0; i < saved->n_latest; i++) {
		struct counter_status status = closed[i].status;

		saved->latest[i] = accum_save(arena, &closed[i].accum);
		saved->statuses[i] = (uint32_t)(status.is_present | status.is_open << 1 |
		                                status.was_ever_open << 2 | status.is_lost << 3);
	}
}

static Saved__Place **save_contexts(struct obstack *arena, const struct counters *counters,
                                    const struct open_list *open_list,
                                    const struct snapshot *baseline, bool may_yield)
{
	Saved__Place **places = arena_alloc(arena, counters->n_contexts * sizeof(*places));

	for (size_t i = 0; i < counters->n_contexts; i++) {
		places[i] = save_context(arena, open_list, &counters->contexts[i],
		                         &baseline->accums[i * counters->n_events]);
		if (counters->closed) {
			save_closed(arena, &counters->closed[i * counters->n_events], places[i]);
			places[i]->never_forked = !counters->contexts[i].may_have_forked;
		}
		if (may_yield)
			fiber_yield();
	}
	return places;
}

Saved__Place **counters_save_contexts(struct obstack *arena, const struct counters *counters,
                                      const struct open_list *open_list,
                                      const struct snapshot *baseline)
{
	return save_contexts(arena, counters, open_list, baseline, false);
}

Saved__Counters *counters_save(struct obstack *arena, const struct counters *counters,
                               const struct open_list *open_list, const struct snapshot *baseline,
                               bool may_yield)
{
	Saved__Counters *saved = arena_message(arena, &saved__counters__descriptor);

	/* What a method saves of its own must be of the same moment as the contexts. */
	may_yield &= !counters->method->save;
	saved->saved_ns = pc_now_ns();
	saved->earlier_children = counters->earlier_children;
	saved->n_places = counters->n_contexts;
	saved->places = save_contexts(arena, counters, open_list, baseline, may_yield);
	if (counters->method->save)
		counters->method->save(arena, counters, open_list, saved);
	saved->closed = counters->closed != NULL;
	saved->flaw = text_save(counters_any_partial_reason(counters));
	if (may_yield)
		prepack_rows(arena, &saved->base, &saved->n_places);
	return saved;
}

/* A shared group may have been restored for another session already. */
static struct group *find_restored(const Saved__Group *saved, const struct target *target, int cpu)
{
	if (target_kind_is_task(target->kind))
		return NULL;
	return pool_find_restored((struct pool_key){ target->cgroup_id, cpu }, saved);
}

static bool is_available(const Saved__Group *saved, const struct restore_args *args, int cpu)
{
	return saved && group_saved_is_valid(saved) &&
	       (find_restored(saved, args->target, cpu) ||
	        group_can_restore(saved, group_scope_of(args->target), args->fds));
}

static bool context_can_restore(const Saved__Place *saved, const struct restore_args *args)
{
	const struct open_list *open_list = args->open_list;
	enum group_scope scope = group_scope_of(args->target);
	size_t next = 0;

	if (saved->n_baseline != open_list->n_events ||
	    !(scope == GROUP_ON_CPU ? pc_cpuset_has(args->target->cpus, saved->id)
	                            : args->fds->has_event(saved->sentinel)) ||
	    (encodings_on_core(open_list->events, open_list->n_events) &&
	     !is_available(saved->clock, args, saved->id)))
		return false;

	for (size_t first = 0; first < open_list->n_events;
	     first += open_list_group_size(open_list, first)) {
		const Saved__Group *group = next < saved->n_groups ? saved->groups[next++] : NULL;

		if (group && !group->n_members && scope == GROUP_ON_CPU)
			continue;
		if (!is_available(group, args, saved->id) ||
		    !group_saved_covers(group, scope, open_list->events + first,
		                        open_list_group_size(open_list, first)))
			return false;
	}
	return next == saved->n_groups;
}

static bool closed_context_can_restore(const Saved__Place *saved, const struct restore_args *args)
{
	size_t n_events = args->open_list->n_events;

	return saved->n_baseline == n_events && saved->n_latest == n_events &&
	       saved->n_statuses == n_events;
}

bool counters_can_restore(const Saved__Counters *saved, const struct restore_args *args)
{
	for (size_t i = 0; saved && i < saved->n_places; i++)
		if (!(saved->closed ? closed_context_can_restore
		                    : context_can_restore)(saved->places[i], args))
			return false;
	return saved;
}

struct restoring {
	const struct restore_args *args;
	struct counters *counters;
	uint64_t saved_ns;
	const char *cgroup; /* that is counted, or that the tasks run in */
	bool was_rotating;
};

static int add_to_mux(const struct restoring *restoring, const struct perf_context *context,
                      struct group *group)
{
	const struct target *target = restoring->args->target;

	group->clock = context->clock;
	group->clock->refcount++;
	if (!group->n_parts)
		return 0;

	int r = mux_group_create(group, restoring->cgroup);
	return r < 0 ? r
	             : mux_add_group(group, !target_kind_is_task(target->kind),
	                             target->kind == TARGET_THREAD ? target->tasks->tid
	                                                           : context->id);
}

/* Gives the group with a reference for the caller, even on failure. */
static int restore_group(struct restoring *restoring, const Saved__Group *saved,
                         const struct perf_context *context, struct group **ret)
{
	const struct target *target = restoring->args->target;
	struct group *group = find_restored(saved, target, context->id);
	bool is_new = !group;
	int r = 0;

	if (is_new && !(group = group_restore(saved, group_scope_of(target), restoring->args->fds)))
		return pc_fail_no_memory();
	group->refcount++;
	*ret = group;

	if (is_new && !target_kind_is_task(target->kind))
		r = pool_add((struct pool_key){ target->cgroup_id, context->id }, group);
	if (r == 0 && (!group->pool_entry || pool_note_saved(group, restoring->saved_ns)))
		group_restore_totals(group, saved);
	if (r == 0 && is_new && group_size(group) && context->clock)
		r = add_to_mux(restoring, context, group);
	if (r != 0 || !(group->clock || group_is_on_uncore(group)))
		return r;

	bool was_paused = group_take_over(group);
	if (pause_stops(group)) {
		pause_stop_group(group);
	} else {
		restoring->was_rotating |= was_paused;
		group_resume_for_good(group);
	}
	return 0;
}

static int restore_context(struct restoring *restoring, const Saved__Place *saved,
                           struct accum *baseline)
{
	const struct restore_args *args = restoring->args;
	const struct open_list *open_list = args->open_list;
	struct perf_context *context = counters_add_context(restoring->counters, saved->id);
	int r = context ? 0 : pc_fail_no_memory();

	if (r == 0 && target_kind_is_task(args->target->kind))
		context->tracking = tracking_event_adopt(args->fds->claim_event(saved->sentinel),
		                                         restoring->counters->n_contexts == 1);
	if (r == 0 && saved->inherited_dummy && args->fds->has_event(saved->inherited_dummy))
		context->dummy.fd = args->fds->claim_event(saved->inherited_dummy);
	if (r == 0 && encodings_on_core(open_list->events, open_list->n_events))
		r = restore_group(restoring, saved->clock, context, &context->clock);

	for (size_t i = 0, first = 0; r == 0 && i < saved->n_groups;
	     first += open_list_group_size(open_list, first), i++) {
		struct group *group = NULL;

		if (saved->groups[i]->n_members &&
		    (r = restore_group(restoring, saved->groups[i], context, &group)) == 0)
			context_ref_group(context, open_list, first, group, args->client);
		pool_release(group);
	}

	for (size_t i = 0; r == 0 && i < open_list->n_events; i++) {
		struct estimator *estimator = &context->counter_refs[i].estimator;

		baseline[i] = accum_restore(saved->baseline[i]);
		estimator->total =
			i < saved->n_latest ? accum_restore(saved->latest[i]) : baseline[i];
		estimator_restart(estimator);
	}
	return r;
}

static void restore_closed_context(struct counters *counters, size_t index,
                                   const Saved__Place *saved, struct accum *baseline)
{
	counters->contexts[index].id = saved->id;
	for (size_t i = 0; i < counters->n_events; i++) {
		uint32_t bits = saved->statuses[i];

		baseline[i] = accum_restore(saved->baseline[i]);
		counters->closed[index * counters->n_events + i] =
			(struct closed_counter){ accum_restore(saved->latest[i]),
			                         { bits & 1, bits & 2, bits & 4, bits & 8 } };
	}
}

/*
 * A tracking event's ring went with the last daemon. But one that is detached from a live task
 * tells.
 */
static bool lost_a_live_task(const struct counters *counters, const struct target *target)
{
	for (const struct perf_context *context = counters->contexts;
	     context && context < counters->contexts + counters->n_contexts; context++) {
		struct task_status status;

		if (tracking_event_has_hung_up(&context->tracking) &&
		    procfs_status(target->kind == TARGET_THREAD ? target->tasks->tid : context->id,
		                  &status) == 0 &&
		    status.has_memory)
			return true;
	}
	return false;
}

int counters_restore(struct obstack *arena, const Saved__Counters *saved,
                     const struct restore_args *args, struct restored_counters *ret)
{
	const struct target *target = args->target;
	size_t n_events = args->open_list->n_events;
	PC_AUTO(free) char *own_cgroup = target->n_tasks ? procfs_cgroup(target->tasks->tid) : NULL;
	PC_AUTO(counters_free)
	struct counters *counters = saved->closed ? counters_alloc_closed(n_events, saved->n_places)
	                                          : counters_new(n_events, args->client, target);
	PC_AUTO(free)
	struct snapshot *baseline =
		calloc(1, sizeof(*baseline) + saved->n_places * n_events * sizeof(struct accum));
	struct restoring restoring = { .args = args,
		                       .counters = counters,
		                       .saved_ns = saved->saved_ns,
		                       .cgroup =
		                               target->n_tasks ? own_cgroup : target->cgroup_path };

	if (!counters || !baseline || (target->n_tasks && !own_cgroup))
		return pc_fail_no_memory();
	for (size_t i = 0; i < saved->n_places; i++) {
		struct accum *accums = &baseline->accums[i * n_events];
		int r = 0;

		if (saved->closed)
			restore_closed_context(counters, i, saved->places[i], accums);
		else
			r = restore_context(&restoring, saved->places[i], accums);
		if (r != 0)
			return r;
		counters->contexts[i].process = saved->places[i]->process;
		counters->contexts[i].may_have_forked = !saved->places[i]->never_forked;
	}

	counters->earlier_children = saved->earlier_children;
	if (saved->flaw.len)
		counters->partial_reason = strdup(text_restore(arena, saved->flaw));
	else if (lost_a_live_task(counters, target))
		counters->partial_reason = strdup(REASON_SETUID_EXEC);

	mux_replan();
	*ret = (struct restored_counters){ PC_MOVE(counters), PC_MOVE(baseline),
		                           restoring.was_rotating };
	return 0;
}
