#include "daemon/counting/counters.h"

#include <string.h>
#include <utlist.h>

#include "daemon/counting/mux.h"
#include "daemon/counting/pause_state.h"
#include "daemon/counting/pool.h"
#include "daemon/counting/reference.h"
#include "daemon/fiber.h"

const struct client watcher = { .grants = GRANT_MONITOR | GRANT_KERNEL_MODE };

static struct counters *on_cpus;

size_t open_list_group_size(const struct open_list *open_list, size_t first)
{
	size_t end = first + 1;

	while (end < open_list->n_events && (open_list->members >> end & 1))
		end++;
	return end - first;
}

struct footprint counters_footprint(size_t n_contexts, const struct open_list *open_list,
                                    enum group_scope scope)
{
	bool on_tasks = scope != GROUP_ON_CPU;
	bool has_clock = encodings_on_core(open_list->events, open_list->n_events) > 0;
	size_t copies = on_tasks && has_clock && n_core_pmus > 1 ? n_core_pmus : 1;
	size_t n_tracking = on_tasks ? n_contexts : 0;
	bool has_spare = reference_find_spare(open_list->events, open_list->n_events, NULL);
	size_t n_dummies = scope == GROUP_INHERITED ? n_contexts * (1 + has_spare) : 0;
	size_t descriptors = n_contexts * (copies * open_list->n_events + has_clock) + n_tracking;

	return (struct footprint){
		.descriptors = descriptors,
		.dummies = n_dummies,
		.memory = (descriptors + n_dummies) * BYTES_PER_DESCRIPTOR +
		          n_tracking * tracking_event_size(),
	};
}

struct counters *counters_new(size_t n_events, const struct client *client,
                              const struct target *target)
{
	struct counters *counters = calloc(1, sizeof(*counters));

	if (!counters)
		return NULL;
	counters->n_events = n_events;
	counters->method = &own_groups_method;
	if (!target_kind_is_task(target->kind)) {
		counters->client = client;
		counters->target = target;
		DL_APPEND(on_cpus, counters);
	}
	return counters;
}

struct counters *counters_on_cpus(void)
{
	return on_cpus;
}

static void forget_target(struct counters *counters)
{
	if (PC_MOVE(counters->target))
		DL_DELETE(on_cpus, counters);
}

struct perf_context *counters_add_context(struct counters *counters, int id)
{
	struct perf_context *grown =
		reallocarray(counters->contexts, counters->n_contexts + 1, sizeof(*grown));

	if (!grown)
		return NULL;
	counters->contexts = grown;

	struct counter_ref *counter_refs = calloc(counters->n_events, sizeof(*counter_refs));
	if (!counter_refs)
		return NULL;
	grown[counters->n_contexts] = (struct perf_context){
		.id = id, .tracking.fd = -1, .dummy.fd = -1, .counter_refs = counter_refs
	};
	return &grown[counters->n_contexts++];
}

void context_ref_group(struct perf_context *context, const struct open_list *open_list,
                       size_t first, struct group *group, const struct client *client)
{
	size_t end = first + open_list_group_size(open_list, first);

	for (size_t i = first; i < end; i++) {
		struct counter_ref *ref = &context->counter_refs[i];

		/* In a group of its own, an event that is listed twice keeps its own member. */
		*ref = (struct counter_ref){
			.group = group,
			.member = group->scope == GROUP_ON_CPU
			                  ? group_find(group, &open_list->events[i])
			                  : &group->members[i - first],
			.owner = client->uid,
			.is_monitor = client->grants & GRANT_MONITOR,
			.is_watch = client == &watcher,
		};
		DL_APPEND(group->counter_refs, ref);
		group->refcount++;
	}
	mux_note_change(group);
}

static void drop_ref(struct counter_ref *ref)
{
	if (!ref->group)
		return;
	free(ref->estimator.regression);
	DL_DELETE(ref->group->counter_refs, ref);
	mux_note_change(ref->group);
	pool_release(ref->group);
}

void counters_remove_context(struct counters *counters, size_t index)
{
	struct perf_context *context = &counters->contexts[index];

	for (size_t i = 0; i < counters->n_events; i++)
		drop_ref(&context->counter_refs[i]);
	pool_release(context->clock);
	tracking_event_close(&context->tracking);
	inherited_dummy_close(&context->dummy);
	free(context->counter_refs);
	memmove(context, context + 1, (--counters->n_contexts - index) * sizeof(*context));
}

void counters_truncate(struct counters *counters, size_t count)
{
	while (counters->n_contexts > count) {
		counters_remove_context(counters, counters->n_contexts - 1);
		if (counters->n_contexts > count)
			fiber_yield();
	}
}

void counters_free(struct counters *counters)
{
	if (!counters)
		return;
	if (counters->method && counters->method->release)
		counters->method->release(counters);
	/* Others may join its groups during a yield, so those follow hotplug until they are closed.
	 */
	counters_truncate(counters, 0);
	forget_target(counters);
	free(counters->contexts);
	free(counters->closed);
	free(counters->partial_reason);
	free(counters);
	mux_replan();
}

void counters_stand_down(struct counters *counters)
{
	forget_target(counters);
	for (struct perf_context *context = counters->contexts;
	     context && context < counters->contexts + counters->n_contexts; context++) {
		for (struct counter_ref *ref = context->counter_refs;
		     ref < context->counter_refs + counters->n_events; ref++) {
			if (!ref->group || !ref->group->clock)
				continue;
			estimator_change_pace(&ref->estimator, &ref->member->latest, false);
			mux_remove_group(ref->group);
			if (!pause_stops(ref->group))
				group_resume_for_good(ref->group);
		}
	}
	mux_replan();
}

size_t counters_snapshot_size(const struct counters *counters)
{
	return sizeof(struct snapshot) +
	       counters->n_contexts * counters->n_events * sizeof(struct accum);
}

/* The group of this event, unless the event before it has the same one. May be NULL. */
static struct group *group_starting_at(const struct perf_context *context, size_t event)
{
	const struct counter_ref *ref = &context->counter_refs[event];

	return event == 0 || ref->group != ref[-1].group ? ref->group : NULL;
}

static void read_groups(const struct perf_context *context, size_t n_events)
{
	if (context->clock)
		group_read(context->clock);
	for (size_t i = 0; i < n_events; i++)
		if (group_starting_at(context, i))
			group_read(context->counter_refs[i].group);
}

void counters_read_groups(const struct counters *counters)
{
	for (size_t i = 0; i < counters->n_contexts; i++)
		read_groups(&counters->contexts[i], counters->n_events);
}

/* A group's pauses are worked out from its clock, so that is read again after a yield. */
void counters_read_groups_yielding(const struct counters *counters)
{
	for (size_t index = 0; index < counters->n_contexts; index++) {
		const struct perf_context *context = &counters->contexts[index];

		for (size_t i = 0; i < counters->n_events; i++) {
			struct group *group = group_starting_at(context, i);

			if (((group && fiber_yield()) || i == 0) && context->clock)
				group_read(context->clock);
			if (group)
				group_read(group);
		}
	}
}

static void settle_context(const struct perf_context *context, size_t n_events)
{
	for (struct counter_ref *ref = context->counter_refs;
	     ref < context->counter_refs + n_events; ref++)
		if (ref->group)
			estimator_settle(&ref->estimator, &ref->member->latest);
}

static void take_context(const struct counters *counters, size_t index, struct accum *accums)
{
	const struct perf_context *context = &counters->contexts[index];

	settle_context(context, counters->n_events);
	for (size_t i = 0; i < counters->n_events; i++) {
		const struct counter_ref *ref = &context->counter_refs[i];

		if (counters->closed)
			accums[i] = counters->closed[index * counters->n_events + i].accum;
		if (!ref->group)
			continue;
		accums[i] = ref->estimator.total;
		accums[i].interruptions = ref->group->interruptions;
		accums[i].stand_in_ns = ref->member->stand_in_ns + ref->member->carried_stand_in_ns;
		accums[i].substituted_ns = ref->member->substituted_ns;
	}
}

void counters_read_context(const struct counters *counters, size_t index, struct accum *accums)
{
	read_groups(&counters->contexts[index], counters->n_events);
	take_context(counters, index, accums);
}

static void take_contexts(const struct counters *counters, struct accum *accums)
{
	for (size_t i = 0; i < counters->n_contexts; i++)
		take_context(counters, i, &accums[i * counters->n_events]);
}

struct snapshot *counters_snapshot_as_read(struct counters *counters, uint64_t time_ns)
{
	struct snapshot *snapshot = calloc(1, counters_snapshot_size(counters));

	if (!snapshot)
		return NULL;
	snapshot->time_ns = time_ns;
	counters->method->read(counters, snapshot->accums);
	return snapshot;
}

struct snapshot *counters_snapshot(struct counters *counters)
{
	uint64_t time_ns = pc_now_ns();

	counters_read_groups(counters);
	return counters_snapshot_as_read(counters, time_ns);
}

struct snapshot *counters_snapshot_yielding(struct counters *counters)
{
	uint64_t time_ns = pc_now_ns();

	counters_read_groups_yielding(counters);
	return counters_snapshot_as_read(counters, time_ns);
}

struct snapshot *counters_take_baseline(struct counters *counters)
{
	struct snapshot *baseline = counters->birth_ns ? calloc(1, counters_snapshot_size(counters))
	                                               : counters_snapshot_yielding(counters);

	if (baseline && counters->birth_ns)
		baseline->time_ns = counters->birth_ns;
	counters_forget_history(counters);
	return baseline;
}

void counters_settle_estimates(const struct counters *counters)
{
	counters_read_groups(counters);
	for (size_t i = 0; i < counters->n_contexts; i++)
		settle_context(&counters->contexts[i], counters->n_events);
}

void counters_forget_history(struct counters *counters)
{
	for (struct perf_context *context = counters->contexts;
	     context && context < counters->contexts + counters->n_contexts; context++)
		for (struct counter_ref *ref = context->counter_refs;
		     ref < context->counter_refs + counters->n_events; ref++)
			estimator_restart(&ref->estimator);
}

void counters_add_accum(const struct counters *counters, size_t context, size_t event,
                        const struct snapshot *from, const struct snapshot *to, struct accum *sum)
{
	size_t index = context * counters->n_events + event;

	accum_add(sum, &from->accums[index], &to->accums[index]);
}

struct counter_status counters_status(const struct counters *counters, size_t context, size_t event)
{
	return counters->method->status(counters, context, event);
}

static struct counter_status group_status(const struct counters *counters, size_t context,
                                          size_t event)
{
	const struct group *group = counters->contexts[context].counter_refs[event].group;

	if (counters->closed)
		return counters->closed[context * counters->n_events + event].status;
	if (!group)
		return (struct counter_status){ 0 };
	return (struct counter_status){ .is_present = true,
		                        .is_open = group->n_parts > 0,
		                        .was_ever_open = group->n_parts || group->interruptions,
		                        .is_lost = group->is_lost };
}

const char *counters_partial_reason(const struct counters *counters, size_t context)
{
	const struct tracking_event *tracking = &counters->contexts[context].tracking;

	if (counters->contexts[context].last_partial_reason)
		return counters->contexts[context].last_partial_reason;
	if (tracking->fd >= 0 && !tracking->ring)
		return "pcd is out of locked memory, so it cannot tell if a setuid exec ended "
		       "counting";
	if (tracking_event_saw_setuid_exec(tracking))
		return REASON_SETUID_EXEC;

	return counters->partial_reason;
}

const char *counters_any_partial_reason(const struct counters *counters)
{
	const char *reason = NULL;

	for (size_t i = 0; !reason && i < counters->n_contexts; i++)
		reason = counters_partial_reason(counters, i);
	return reason;
}

bool counters_may_be_inherited(const struct counters *counters, size_t context)
{
	return counters->contexts[context].may_have_forked ||
	       (!counters->closed &&
	        tracking_event_may_have_seen_fork(&counters->contexts[context].tracking));
}

enum followed_tasks counters_followed_tasks(const struct counters *counters)
{
	enum followed_tasks found = FOLLOWED_NONE;

	for (size_t i = 0; !counters->closed && i < counters->n_contexts; i++) {
		int r = inherited_dummy_has_copies(&counters->contexts[i].dummy,
		                                   &counters->contexts->dummy);

		if (r > 0)
			return FOLLOWED_SOME;
		if (r < 0)
			found = FOLLOWED_UNKNOWN;
	}
	return found;
}

uint64_t counters_activity(const struct counters *counters, const struct snapshot *snapshot)
{
	uint64_t activity = 0;

	for (size_t i = 0; i < counters->n_contexts * counters->n_events; i++)
		activity += snapshot->accums[i].reading.enabled_ns;
	return activity;
}

bool counters_have_estimates(const struct counters *counters)
{
	for (const struct perf_context *context = counters->contexts;
	     context && context < counters->contexts + counters->n_contexts; context++)
		for (size_t i = 0; i < counters->n_events; i++)
			if (context->counter_refs[i].estimator.total.explained_ns)
				return true;
	return false;
}

bool counters_follow_hotplug(const struct counters *counters)
{
	return counters->target;
}

static void visit_group(const struct group *group, struct fd_visitor visitor)
{
	if (!group)
		return;
	for (size_t part = 0; part < group->n_parts; part++)
		for (size_t i = 0; i < group->n_members; i++)
			visitor.on_fd(visitor.data, group->members[i].fds[part]);
	if (group->scope == GROUP_ON_CPU)
		visitor.after_shared_group(visitor.data);
}

void counters_visit_fds(const struct counters *counters, struct fd_visitor visitor)
{
	counters->method->visit_fds(counters, visitor);
}

static void visit_contexts(const struct counters *counters, struct fd_visitor visitor)
{
	for (const struct perf_context *context = counters->contexts;
	     context && context < counters->contexts + counters->n_contexts; context++) {
		if (context->tracking.fd >= 0)
			visitor.on_fd(visitor.data, context->tracking.fd);
		if (context->dummy.fd >= 0)
			visitor.on_fd(visitor.data, context->dummy.fd);
		visit_group(context->clock, visitor);
		for (size_t i = 0; i < counters->n_events; i++)
			visit_group(group_starting_at(context, i), visitor);
	}
}

const struct counting_method own_groups_method = { .read = take_contexts,
	                                           .status = group_status,
	                                           .visit_fds = visit_contexts };

bool counters_have_begun(const struct counters *counters)
{
	group_read(counters->contexts->clock);
	return counters->contexts->clock->members->latest.enabled_ns;
}

const char *counters_add_loads(const struct counters *counters, const struct pmu_load **loads,
                               size_t *count)
{
	const char *cgroup = NULL;

	for (size_t i = 0; i < counters->n_events && *count < PC_EVENTS_MAX; i++) {
		const struct group *group = group_starting_at(counters->contexts, i);

		if (group && group->mux_group) {
			loads[(*count)++] = group->mux_group->load;
			cgroup = group->mux_group->cgroup;
		}
	}
	return cgroup;
}
