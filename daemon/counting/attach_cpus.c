#include "daemon/counting/attach_cpus.h"
#include "daemon/counting/cgroup.h"

#include <sched.h>
#include <string.h>

#include "daemon/counting/mux.h"
#include "daemon/counting/opener_client.h"
#include "daemon/counting/pause_state.h"
#include "daemon/counting/pool.h"
#include "daemon/fiber.h"
#include "proto/error.h"

/* A hardware group opens paused, and runs only once the multiplexer has found it room. */
static int open_group(const struct client *client, const struct target *target, int cpu,
                      struct group *group)
{
	bool starts_paused = group->clock || pause_stops(group);
	struct opener_request request = {
		.operation = target->kind == TARGET_CGROUP ? OPEN_CGROUP : OPEN_CPU,
		.flags = starts_paused ? OPEN_PAUSED : 0,
		.client = *client,
		.cpu = cpu,
		.n_events = (uint32_t)group->n_members,
		.members = UINT64_MAX,
	};
	PC_AUTO(pc_fds_close) struct pc_fds fds = { 0 };
	struct opener_reply reply = { 0 };
	struct encoding events[PC_EVENTS_MAX];

	for (size_t i = 0; i < group->n_members; i++)
		events[i] = group->members[i].encoding;
	uint64_t stand_ins = core_pmu_encode(core_pmu_of_cpu(cpu), events, group->n_members,
	                                     UINT64_MAX, request.events);

	int r = opener_call(&request, target->cgroup, target_name(target).text, &reply, &fds);
	if (reply.error == -ENODEV)
		return pc_fail(-EIO, "cannot count %s: CPU %d has gone offline; try again",
		               target_name(target).text, cpu);
	if (r < 0 && target->kind == TARGET_CGROUP && !cgroup_exists(target->cgroup))
		return pc_fail(-ESRCH, "%s has been removed", target_name(target).text);
	if (reply.error == -ENOENT && target->kind == TARGET_CGROUP)
		return pc_fail(r,
		               "cannot count %s: the kernel has no perf_event controller there; "
		               "unmount it from cgroup v1, or enable any controller in the root's "
		               "cgroup.subtree_control",
		               target_name(target).text);
	if (r < 0)
		return r;

	group_add_part(group, fds.fd, stand_ins);
	group->interruptions += group->is_lost;
	group->is_lost = false;
	group->is_paused = group->was_paused = starts_paused;
	group_fill_columns(group);
	if (!group->clock)
		return 0;
	r = mux_group_create(group, target->cgroup_path);
	return r < 0 ? r : mux_add_group(group, true, cpu);
}

int attach_cpus_try(const struct client *client, const struct target *target)
{
	struct group *dummy = group_new(clock_encoding(false), 1, GROUP_ON_CPU);

	if (!dummy)
		return pc_fail_no_memory();
	int r = open_group(client, target, sched_getcpu(), dummy);
	group_free(dummy);
	return r;
}

/* Gives the pool's group for these events, with a reference for the caller. */
static int hold_group(const struct attach_args *args, const struct perf_context *context,
                      bool is_online, const struct encoding *events, size_t count,
                      struct group **ret)
{
	const struct target *target = args->target;
	struct pool_key key = { target->cgroup_id, context->id };
	struct group *group = pool_find(key, events, count);
	bool is_new = !group;

	if (is_new && !(group = group_new(events, count, GROUP_ON_CPU)))
		return pc_fail_no_memory();
	group->refcount++;
	*ret = group;
	if (is_new && group_size(group)) {
		group->clock = context->clock;
		group->clock->refcount++;
	}

	/* One from the pool may have been lost when its CPU came back. */
	bool must_open = !group->n_parts && is_online;
	int r = must_open ? open_group(args->client, target, context->id, group) : 0;
	return r == 0 && is_new ? pool_add(key, group) : r;
}

static int ref_group(const struct attach_args *args, struct perf_context *context, bool is_online,
                     size_t first)
{
	const struct open_list *open_list = args->open_list;
	size_t count = open_list_group_size(open_list, first);
	struct group *group = NULL;

	for (size_t i = first; i < first + count; i++)
		if (open_list->only_on[i] && !pc_cpuset_has(open_list->only_on[i], context->id))
			return 0;

	int r = hold_group(args, context, is_online, open_list->events + first, count, &group);
	if (r == 0)
		context_ref_group(context, open_list, first, group, args->client);
	pool_release(group);
	return r;
}

/* A CPU may come or go during any yield, so its state is read here, where it is used. */
static int add_cpu(const struct attach_args *args, struct counters *counters, int cpu)
{
	const struct open_list *open_list = args->open_list;
	struct pc_cpuset online;

	int r = pc_cpuset_online(&online);
	if (r < 0)
		return r;

	bool is_online = pc_cpuset_has(&online, cpu);
	struct perf_context *context = counters_add_context(counters, cpu);
	if (!context)
		return pc_fail_no_memory();
	if (encodings_on_core(open_list->events, open_list->n_events))
		r = hold_group(args, context, is_online,
		               clock_encoding(args->target->kind == TARGET_CGROUP), 1,
		               &context->clock);
	for (size_t i = 0; r == 0 && i < open_list->n_events;
	     i += open_list_group_size(open_list, i))
		r = ref_group(args, context, is_online, i);
	return r;
}

static int reserve(const struct attach_args *args)
{
	return args->reserve(args->payer, counters_footprint(pc_cpuset_count(args->target->cpus),
	                                                     args->open_list, GROUP_ON_CPU));
}

int attach_cpus(const struct attach_args *args, struct counters *counters)
{
	const struct target *target = args->target;
	int r = reserve(args);

	for (int cpu = -1; r == 0 && (cpu = pc_cpuset_next(target->cpus, cpu)) >= 0;) {
		r = add_cpu(args, counters, cpu);
		fiber_yield();
	}
	return r;
}

int attach_cpus_again(const struct attach_args *args, struct counters *counters,
                      struct snapshot **latest)
{
	const struct pc_cpuset *cpus = args->target->cpus;
	size_t n_events = counters->n_events, row = n_events * sizeof(struct accum);
	struct pc_cpuset kept = { 0 };

	PC_AUTO(free)
	struct snapshot *moved = calloc(1, sizeof(*moved) + pc_cpuset_count(cpus) * row);
	if (!moved)
		return pc_fail_no_memory();
	moved->time_ns = (*latest)->time_ns;

	for (size_t old = 0, i = 0; i < counters->n_contexts; old++) {
		if (!pc_cpuset_has(cpus, counters->contexts[i].id)) {
			counters_remove_context(counters, i);
			continue;
		}
		pc_cpuset_add(&kept, counters->contexts[i].id);
		memcpy(&moved->accums[i++ * n_events], &(*latest)->accums[old * n_events], row);
	}

	int r = reserve(args);
	for (int cpu = -1; r == 0 && (cpu = pc_cpuset_next(cpus, cpu)) >= 0;) {
		size_t i = counters->n_contexts;

		if (!pc_cpuset_has(&kept, cpu) && (r = add_cpu(args, counters, cpu)) == 0)
			counters_read_context(counters, i, &moved->accums[i * n_events]);
	}
	mux_replan();
	free(*latest);
	*latest = PC_MOVE(moved);
	return r;
}

/* The context's clock, and then each counter ref's group. */
static struct group *group_at(const struct perf_context *context, size_t index)
{
	return index ? context->counter_refs[index - 1].group : context->clock;
}

static const struct perf_context *find_context(const struct counters *counters, int cpu)
{
	for (size_t i = 0; i < counters->n_contexts; i++)
		if (counters->contexts[i].id == cpu)
			return &counters->contexts[i];
	return NULL;
}

void counters_retire_cpu(struct counters *counters, int cpu)
{
	const struct perf_context *context = find_context(counters, cpu);

	for (size_t i = 0; context && i <= counters->n_events; i++) {
		struct group *group = group_at(context, i);

		if (group) {
			mux_remove_group(group);
			group_retire(group);
		}
	}
}

int counters_revive_cpu(struct counters *counters, int cpu)
{
	const struct perf_context *context = find_context(counters, cpu);
	int r = 0;

	for (size_t i = 0; context && i <= counters->n_events; i++) {
		struct group *group = group_at(context, i);

		if (!group || group->n_parts)
			continue;
		group->interruptions++;
		if (r == 0)
			r = open_group(counters->client, counters->target, cpu, group);
		group->is_lost = r < 0;
	}
	return r;
}
