#include "daemon/restart/saved_counters.h"

#include <sys/param.h>

#include "daemon/counting/mux.h"
#include "daemon/counting/pool.h"
#include "daemon/counting/procfs.h"
#include "daemon/restart/fdstore.h"
#include "proto/error.h"

static Saved__Group *save_group(struct obstack *arena, const struct group *group)
{
	Saved__Group *saved = arena_message(arena, &saved__group__descriptor);

	if (!group)
		return saved;
	saved->gaps = group->interruptions;
	saved->awaits_exec = group->awaits_exec;
	saved->paused_ns = group->paused_ns;
	saved->clock_lead_ns = group->clock_lead_ns;
	saved->excused_ns = group->excused_ns;
	saved->lost_ns_seen = group->lost_ns_seen;
	saved->switches_seen = group->switches_seen;

	saved->n_members = group->n_members;
	saved->members = arena_alloc(arena, group->n_members * sizeof(*saved->members));
	for (size_t i = 0; i < group->n_members; i++) {
		const struct group_member *member = &group->members[i];
		Saved__Member *out = saved->members[i] =
			arena_message(arena, &saved__member__descriptor);

		out->encoding = save_encoding(arena, &member->encoding);
		out->stand_ins = member->stand_ins;
		if (member->carried.enabled_ns || member->carried.running_ns)
			out->carried = save_accum(
				arena, &(struct accum){ .reading = member->carried,
			                                .stand_in_ns = member->carried_stand_in_ns,
			                                .substituted_ns = member->substituted_ns });
		out->ids = arena_alloc(arena, group->n_parts * sizeof(*out->ids));
		for (; out->n_ids < group->n_parts; out->n_ids++)
			out->ids[out->n_ids] = event_id_of(member->fds[out->n_ids]);
	}
	return saved;
}

static Saved__Place *save_context(struct obstack *arena, const struct open_list *open_list,
                                  const struct perf_context *context, const struct accum *baseline)
{
	Saved__Place *saved = arena_message(arena, &saved__place__descriptor);

	saved->id = context->id;
	saved->sentinel = context->tracking.fd < 0 ? 0 : event_id_of(context->tracking.fd);
	saved->clock = context->clock ? save_group(arena, context->clock) : NULL;

	saved->groups = arena_alloc(arena, open_list->n_events * sizeof(*saved->groups));
	for (size_t first = 0; first < open_list->n_events;
	     first += open_list_group_size(open_list, first))
		saved->groups[saved->n_groups++] =
			save_group(arena, context->counter_refs[first].group);

	saved->n_baseline = open_list->n_events;
	saved->n_latest = context->clock ? open_list->n_events : 0;
	saved->baseline = arena_alloc(arena, saved->n_baseline * sizeof(*saved->baseline));
	saved->latest = arena_alloc(arena, saved->n_latest * sizeof(*saved->latest));
	for (size_t i = 0; i < saved->n_baseline; i++)
		saved->baseline[i] = save_accum(arena, &baseline[i]);
	for (size_t i = 0; i < saved->n_latest; i++)
		saved->latest[i] = save_accum(arena, &context->counter_refs[i].estimator.total);
	return saved;
}

Saved__Counters *counters_save(struct obstack *arena, const struct session *session)
{
	Saved__Counters *saved = arena_message(arena, &saved__counters__descriptor);
	const struct counters *counters = session->counters;

	saved->saved_ns = pc_now_ns();
	saved->earlier_children = counters->earlier_children;
	saved->n_places = counters->n_contexts;
	saved->places = arena_alloc(arena, counters->n_contexts * sizeof(*saved->places));
	for (size_t i = 0; i < counters->n_contexts; i++)
		saved->places[i] =
			save_context(arena, &session->evlist->open_list, &counters->contexts[i],
		                     &session->baseline->accums[i * counters->n_events]);
	saved->flaw = save_text(counters_any_partial_reason(counters));
	return saved;
}

/* A shared group may have been restored for another session already. */
static struct group *find_restored(const Saved__Group *saved, const struct target *target, int cpu)
{
	const Saved__Member *leader = saved->members[0];

	if (target_kind_is_task(target->kind) || !leader->n_ids)
		return NULL;

	struct group *group =
		pool_find_by_id((struct pool_key){ target->cgroup_id, cpu }, leader->ids[0]);
	return group && group->n_members == saved->n_members ? group : NULL;
}

static bool has_event(const Saved__Group *saved, const struct encoding *event, size_t index)
{
	struct encoding found = load_encoding(saved->members[index]->encoding);

	return memcmp(&found, event, sizeof(found)) == 0;
}

static bool group_can_restore(const Saved__Group *saved, const struct target *target, int cpu)
{
	if (!saved || !saved->n_members || saved->n_members > PC_EVENTS_MAX)
		return false;
	if (find_restored(saved, target, cpu))
		return true;

	size_t n_parts = saved->members[0]->n_ids;
	for (size_t i = 0; i < saved->n_members; i++) {
		if (saved->members[i]->n_ids != n_parts || n_parts > CORE_PMUS_MAX)
			return false;
		for (size_t part = 0; part < n_parts; part++)
			if (!fdstore_offers_event(saved->members[i]->ids[part]))
				return false;
	}
	return n_parts || !target_kind_is_task(target->kind);
}

/* A task's group is the open list's own. A shared one may have more events, in another order. */
static bool group_covers(const Saved__Group *saved, const struct encoding *events, size_t count,
                         bool on_tasks)
{
	for (size_t i = 0; i < count; i++) {
		size_t at = on_tasks ? i : 0;

		while (!on_tasks && at < saved->n_members && !has_event(saved, &events[i], at))
			at++;
		if (at >= saved->n_members || !has_event(saved, &events[i], at))
			return false;
	}
	return true;
}

static bool context_can_restore(const Saved__Place *saved, const struct session *session)
{
	const struct open_list *open_list = &session->evlist->open_list;
	const struct target *target = session->target;
	bool on_tasks = target_kind_is_task(target->kind);
	size_t next = 0;

	if (saved->n_baseline != open_list->n_events ||
	    !(on_tasks ? fdstore_offers_event(saved->sentinel)
	               : pc_cpuset_has(&target->cpus, saved->id)) ||
	    (encodings_on_core(open_list->events, open_list->n_events) &&
	     !group_can_restore(saved->clock, target, saved->id)))
		return false;

	for (size_t first = 0; first < open_list->n_events;
	     first += open_list_group_size(open_list, first)) {
		const Saved__Group *group = next < saved->n_groups ? saved->groups[next++] : NULL;

		if (group && !group->n_members && !on_tasks)
			continue;
		if (!group || !group_can_restore(group, target, saved->id) ||
		    !group_covers(group, open_list->events + first,
		                  open_list_group_size(open_list, first), on_tasks))
			return false;
	}
	return next == saved->n_groups;
}

bool counters_can_restore(const Saved__Counters *saved, const struct session *session)
{
	for (size_t i = 0; saved && i < saved->n_places; i++)
		if (!context_can_restore(saved->places[i], session))
			return false;
	return saved;
}

struct restoring {
	struct session *session;
	uint64_t saved_ns;
	const char *cgroup; /* that is counted, or that the tasks run in */
	bool was_rotating;
};

static void recall(struct group *group, const Saved__Group *saved)
{
	group->interruptions = saved->gaps;
	group->awaits_exec = saved->awaits_exec;
	group->paused_ns = saved->paused_ns;
	group->clock_lead_ns = saved->clock_lead_ns;
	group->excused_ns = saved->excused_ns;
	group->lost_ns_seen = saved->lost_ns_seen;
	group->switches_seen = saved->switches_seen;
	for (size_t i = 0; i < group->n_members; i++) {
		struct accum carried = load_accum(saved->members[i]->carried);

		group->members[i].carried = carried.reading;
		group->members[i].carried_stand_in_ns = carried.stand_in_ns;
		group->members[i].substituted_ns = carried.substituted_ns;
	}
}

static struct group *rebuild(const Saved__Group *saved, const struct target *target)
{
	struct encoding events[PC_EVENTS_MAX];
	int fds[PC_EVENTS_MAX];

	for (size_t i = 0; i < saved->n_members; i++)
		events[i] = load_encoding(saved->members[i]->encoding);
	struct group *group = group_new(events, saved->n_members, group_scope_of(target));

	for (size_t part = 0; group && part < saved->members[0]->n_ids; part++) {
		uint64_t stand_ins = 0;

		for (size_t i = 0; i < saved->n_members; i++) {
			fds[i] = fdstore_claim(BATCH_EVENTS, saved->members[i]->ids[part]);
			stand_ins |= (uint64_t)(saved->members[i]->stand_ins >> part & 1) << i;
		}
		group_add_part(group, fds, stand_ins);
	}
	return group;
}

static int add_to_mux(const struct restoring *restoring, const struct perf_context *context,
                      struct group *group)
{
	const struct target *target = restoring->session->target;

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
	const struct target *target = restoring->session->target;
	struct group *group = find_restored(saved, target, context->id);
	bool is_new = !group;
	int r = 0;

	if (is_new && !(group = rebuild(saved, target)))
		return pc_fail_no_memory();
	group->refcount++;
	*ret = group;

	if (is_new && !target_kind_is_task(target->kind))
		r = pool_add((struct pool_key){ target->cgroup_id, context->id }, group);
	if (r == 0 && (!group->pool_entry || pool_note_saved(group, restoring->saved_ns)))
		recall(group, saved);
	if (r == 0 && is_new && group_size(group) && context->clock)
		r = add_to_mux(restoring, context, group);
	if (r == 0 && group->clock)
		restoring->was_rotating |= group_take_over(group);
	return r;
}

static int restore_context(struct restoring *restoring, const Saved__Place *saved,
                           struct accum *baseline)
{
	struct session *session = restoring->session;
	const struct open_list *open_list = &session->evlist->open_list;
	struct perf_context *context = counters_add_context(session->counters, saved->id);
	int r = context ? 0 : pc_fail_no_memory();

	if (r == 0 && target_kind_is_task(session->target->kind))
		context->tracking =
			tracking_event_adopt(fdstore_claim(BATCH_EVENTS, saved->sentinel),
		                             session->counters->n_contexts == 1);
	if (r == 0 && encodings_on_core(open_list->events, open_list->n_events))
		r = restore_group(restoring, saved->clock, context, &context->clock);

	for (size_t i = 0, first = 0; r == 0 && i < saved->n_groups;
	     first += open_list_group_size(open_list, first), i++) {
		struct group *group = NULL;

		if (saved->groups[i]->n_members &&
		    (r = restore_group(restoring, saved->groups[i], context, &group)) == 0)
			context_ref_group(context, open_list, first, group, &session->client);
		pool_release(group);
	}

	for (size_t i = 0; r == 0 && i < open_list->n_events; i++) {
		struct estimator *estimator = &context->counter_refs[i].estimator;

		baseline[i] = load_accum(saved->baseline[i]);
		estimator->total = i < saved->n_latest ? load_accum(saved->latest[i]) : baseline[i];
		estimator_restart(estimator);
	}
	return r;
}

/*
 * A tracking event's ring went with the last daemon. But one that is detached from a live task
 * tells.
 */
static bool lost_a_live_task(const struct session *session)
{
	const struct counters *counters = session->counters;

	for (const struct perf_context *context = counters->contexts;
	     context && context < counters->contexts + counters->n_contexts; context++) {
		struct task_status status;

		if (tracking_event_has_hung_up(&context->tracking) &&
		    procfs_status(session->target->kind == TARGET_THREAD
		                          ? session->target->tasks->tid
		                          : context->id,
		                  &status) == 0 &&
		    status.has_memory)
			return true;
	}
	return false;
}

int counters_restore(struct obstack *arena, const Saved__Counters *saved, struct session *session,
                     bool *ret_was_rotating)
{
	const struct target *target = session->target;
	size_t n_events = session->evlist->open_list.n_events;
	PC_AUTO(free) char *own_cgroup = target->n_tasks ? procfs_cgroup(target->tasks->tid) : NULL;
	struct restoring restoring = { session, saved->saved_ns,
		                       target->n_tasks ? own_cgroup : target->cgroup_path, false };

	session->counters = counters_new(n_events, &session->client, target);
	session->baseline = calloc(1, sizeof(struct snapshot) +
	                                      saved->n_places * n_events * sizeof(struct accum));
	int r = session->counters && session->baseline && (own_cgroup || !target->n_tasks)
	                ? 0
	                : pc_fail_no_memory();
	for (size_t i = 0; r == 0 && i < saved->n_places; i++)
		r = restore_context(&restoring, saved->places[i],
		                    &session->baseline->accums[i * n_events]);
	if (r != 0)
		return r;

	session->counters->earlier_children = saved->earlier_children;
	if (saved->flaw.len)
		session->counters->partial_reason = strdup(load_text(arena, saved->flaw));
	else if (lost_a_live_task(session))
		session->counters->partial_reason = strdup(REASON_SETUID_EXEC);

	mux_replan();
	*ret_was_rotating = restoring.was_rotating;
	return 0;
}
