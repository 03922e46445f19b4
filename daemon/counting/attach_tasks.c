/*
 * A process has to be attached thread by thread, while it goes on creating threads. One that is
 * born meanwhile inherits its creator's events if those were open already, and nobody can tell
 * afterwards whether they were. Attaching it as well could count it twice; leaving it could miss
 * it. So an attach is exact only if the list of threads is the same before and after. Otherwise
 * all is closed and tried again, and in the end the last try stands and is marked.
 *
 * In a tree, the same goes for each process's children. Those that were there before its attach
 * have inherited nothing, and are attached in their turn.
 */
#include "daemon/counting/attach_tasks.h"

#include <string.h>

#include "daemon/counting/descendants.h"
#include "daemon/counting/mux.h"
#include "daemon/counting/opener_client.h"
#include "daemon/counting/procfs.h"
#include "daemon/counting/reference.h"
#include "daemon/fiber.h"
#include "proto/error.h"

enum {
	ATTACH_TRIES = 50,
	ATTACH_PATIENCE_MS = 100,
};

/* Opens a list of events on one thread, for one core PMU. */
static int open_part(const struct attach_args *args, const struct open_list *open_list,
                     const struct target_task *task, pid_t tid, size_t pmu_index,
                     uint64_t *ret_stand_ins, struct pc_fds *fds)
{
	struct opener_request request = {
		.operation = OPEN_TASK,
		.flags = args->flags,
		.client = *args->client,
		.pid = task->process,
		.tid = tid,
		.n_events = (uint32_t)open_list->n_events,
		.members = open_list->members,
	};
	struct target_name name = target_task_name(args->target, task);
	struct opener_reply reply = { 0 };

	if (args->target->kind == TARGET_PROCESS)
		request.flags |= OPEN_INHERIT;
	if (open_list == args->open_list && pmu_index == 0 && !args->is_untracked)
		request.flags |= OPEN_TRACKING;

	*ret_stand_ins = core_pmu_encode(&core_pmus[pmu_index], open_list->events,
	                                 open_list->n_events, open_list->members, request.events);
	int r = opener_call(&request, -1, name.text, &reply, fds);

	/*
	 * Before Linux 6.2 hardware events have a context of their own, with no tracking event in
	 * it. If the thread trades that with a new one, its group can take no more members.
	 */
	if (reply.error == -EINVAL && reply.event > 0 && (open_list->members >> reply.event & 1) &&
	    (request.flags & OPEN_INHERIT))
		return pc_fail(-EAGAIN,
		               "cannot count %s: it starts threads faster than a group can be "
		               "opened; try again, or count the events apart",
		               name.text);
	return r;
}

static int reserve(const struct attach_args *args, size_t n_contexts)
{
	return args->reserve(args->payer, counters_footprint(n_contexts, args->open_list,
	                                                     group_scope_of(args->target)));
}

/* Gives each group its part. Groups with no hardware event need only the first. */
static int add_parts(const struct attach_args *args, struct perf_context *context, size_t pmu_index,
                     uint64_t stand_ins, int *fds)
{
	const struct open_list *open_list = args->open_list;

	for (size_t first = 0, count; first < open_list->n_events; first += count) {
		struct group *group = context->counter_refs[first].group;

		count = open_list_group_size(open_list, first);
		if (pmu_index == 0) {
			group = group_new(open_list->events + first, count,
			                  group_scope_of(args->target));
			if (!group)
				return pc_fail_no_memory();
			context_ref_group(context, open_list, first, group, args->client);
		}
		if (pmu_index == 0 || group_size(group))
			group_add_part(group, fds + first, stand_ins >> first);
	}
	return 0;
}

/* Estimates can do without it, so a failure is none of the session's. */
static void open_spare(const struct attach_args *args, const struct target_task *task, pid_t tid,
                       struct group *clock)
{
	struct open_list spare = { .n_events = 1 };
	struct attach_args at_once = *args;
	PC_AUTO(pc_fds_close) struct pc_fds fds = { 0 };
	uint64_t none;

	/* An exec would enable it behind the multiplexer's back. */
	at_once.flags = (args->flags & ~(uint32_t)OPEN_ON_EXEC) | OPEN_PAUSED;
	if (clock->scope == GROUP_INHERITED &&
	    reference_find_spare(args->open_list->events, args->open_list->n_events,
	                         spare.events) &&
	    open_part(&at_once, &spare, task, tid, 0, &none, &fds) == 0)
		reference_add_spare(clock, spare.events, fds.fd);
}

static int add_to_mux(const struct attach_args *args, const struct target_task *task, pid_t tid,
                      struct perf_context *context)
{
	const struct open_list *open_list = args->open_list,
			       just_clock = { .n_events = 1, .events = { *clock_encoding(false) } };
	PC_AUTO(pc_fds_close) struct pc_fds fds = { 0 };
	uint64_t none;

	int r = open_part(args, &just_clock, task, tid, 0, &none, &fds);
	if (r < 0)
		return r;
	if (!(context->clock = group_new(just_clock.events, 1, group_scope_of(args->target))))
		return pc_fail_no_memory();
	context->clock->refcount++;
	group_add_part(context->clock, fds.fd, 0);
	open_spare(args, task, tid, context->clock);

	for (size_t first = 0; r == 0 && first < open_list->n_events;
	     first += open_list_group_size(open_list, first)) {
		struct group *group = context->counter_refs[first].group;

		if (!group_size(group))
			continue;
		group->clock = context->clock;
		group->clock->refcount++;
		group->awaits_exec = args->flags & OPEN_ON_EXEC;
		r = mux_group_create(group, args->cgroup);
		if (r != 0)
			return r;
		group->mux_group->has_long_turns = args->has_long_turns;
		r = mux_add_group(group, false, tid);
	}
	return r;
}

static int fill_context(const struct attach_args *args, const struct target_task *task, pid_t tid,
                        struct perf_context *context)
{
	const struct open_list *open_list = args->open_list;
	bool has_hardware = encodings_on_core(open_list->events, open_list->n_events) > 0;
	int r = 0;

	for (size_t pmu_index = 0;
	     r == 0 && (pmu_index == 0 || (has_hardware && pmu_index < n_core_pmus)); pmu_index++) {
		PC_AUTO(pc_fds_close) struct pc_fds fds = { 0 };
		uint64_t stand_ins;
		int *next = fds.fd;

		r = open_part(args, open_list, task, tid, pmu_index, &stand_ins, &fds);
		if (r < 0)
			return r;
		if (pmu_index == 0 && !args->is_untracked)
			context->tracking =
				tracking_event_adopt(pc_move_fd(next++), tid == task->tid);
		if (pmu_index == 0 && args->target->kind == TARGET_PROCESS)
			context->dummy.fd = pc_move_fd(next++);
		r = add_parts(args, context, pmu_index, stand_ins, next);
	}
	return r == 0 && has_hardware ? add_to_mux(args, task, tid, context) : r;
}

static int attach_thread(const struct attach_args *args, const struct target_task *task, pid_t tid,
                         struct counters *counters)
{
	struct perf_context *context = counters_add_context(
		counters, args->target->kind == TARGET_PROCESS ? tid : task->asked);

	if (!context)
		return pc_fail_no_memory();
	/* A thread that was asked for has its client's id, which may be of another namespace. */
	context->process = context->id == tid ? task->process : 0;

	int r = fill_context(args, task, tid, context);
	if (r < 0)
		counters_truncate(counters, counters->n_contexts - 1);
	return r;
}

static bool has_new_child(const struct pid_list *threads, const struct pid_list *before)
{
	PC_AUTO(pid_list_clear) struct pid_list now = procfs_children(threads);

	for (size_t i = 0; i < now.count; i++)
		if (!pid_list_has(before, now.pids[i]))
			return true;
	return false;
}

/* Returns 1 if the attach was exact, 0 if it was not, or -errno. For a tree, it lists the children.
 */
static int try_process(const struct attach_args *args, const struct target_task *task,
                       struct counters *counters, struct pid_list *children)
{
	PC_AUTO(pid_list_clear) struct pid_list before = { 0 }, after = { 0 };
	size_t n_contexts = counters->n_contexts;
	bool whole_before = false, whole_after = false;

	int r = procfs_threads(task->process, &before, &whole_before);
	if (r == 0)
		r = reserve(args, n_contexts + before.count);
	if (r < 0)
		return r;

	if (args->tree)
		*children = procfs_children(&before);
	for (size_t i = 0; i < before.count; i++) {
		r = attach_thread(args, task, before.pids[i], counters);
		if (r < 0 && r != -ESRCH)
			return r;
		fiber_yield();
	}
	if (counters->n_contexts == n_contexts)
		return r;

	/* A process that has gone by now leaves nothing to miss. */
	r = procfs_threads(task->process, &after, &whole_after);
	if (r < 0)
		return r == -ESRCH ? 1 : r;
	return whole_before && whole_after && before.count == after.count &&
	       memcmp(before.pids, after.pids, before.count * sizeof(pid_t)) == 0 &&
	       !(args->tree && has_new_child(&after, children));
}

static int note_missing(struct counters *counters, const char *reason)
{
	if (!counters->partial_reason)
		counters->partial_reason = strdup(reason);
	return counters->partial_reason ? 0 : pc_fail_no_memory();
}

/* The task is a copy, since a tree's list of them grows. */
static int attach_process(const struct attach_args *args, struct target_task task,
                          uint64_t deadline, struct counters *counters)
{
	size_t n_contexts = counters->n_contexts;

	for (unsigned tries = 1;; tries++) {
		PC_AUTO(pid_list_clear) struct pid_list children = { 0 };
		int r = try_process(args, &task, counters, &children);
		bool is_last = tries == ATTACH_TRIES || pc_now_ns() > deadline;

		if (r == 0 && is_last)
			r = note_missing(counters,
			                 args->tree ? "threads or children came and went during "
			                              "the attach, so some may be missing"
			                            : "threads came and went during the attach, so "
			                              "some may be missing");
		if (r > 0 || (r == 0 && is_last))
			return args->tree
			               ? descendants_add(args->tree, args->client->pid, &children)
			               : 0;

		counters_truncate(counters, n_contexts);
		if (r < 0 && (r != -EAGAIN || is_last))
			return r == -EAGAIN ? -EOPNOTSUPP : r;
	}
}

/* The whole tree is listed first, since a process that exits meanwhile leaves its children to init.
 */
static int attach_tree(const struct attach_args *args, struct counters *counters)
{
	struct target *tree = args->tree;
	size_t n_asked = tree->n_tasks;

	int r = descendants_add_all(tree, args->client->pid);
	for (size_t i = 0; r == 0 && i < tree->n_tasks;) {
		size_t n_contexts = counters->n_contexts;

		r = attach_process(args, tree->tasks[i],
		                   pc_now_ns() + ATTACH_PATIENCE_MS * PC_NS_PER_MS, counters);
		if (i < n_asked || (r != -ESRCH && r != -EACCES) ||
		    counters->n_contexts > n_contexts) {
			i++;
			continue;
		}
		memmove(tree->tasks + i, tree->tasks + i + 1,
		        (--tree->n_tasks - i) * sizeof(*tree->tasks));
		r = r == -ESRCH ? 0
		                : note_missing(
					  counters,
					  "some descendants are not yours to count, as after sudo");
	}
	return r;
}

int attach_tasks(const struct attach_args *args, struct counters *counters)
{
	const struct target *target = args->target;
	int r = 0;

	if (target->kind == TARGET_THREAD) {
		r = reserve(args, 1);
		return r < 0 ? r : attach_thread(args, target->tasks, target->tasks->tid, counters);
	}
	if (args->tree)
		return attach_tree(args, counters);
	if (!(args->flags & OPEN_NO_CHILDREN))
		counters->earlier_children = descendants_count_children(target, args->client->pid);

	uint64_t deadline = pc_now_ns() + ATTACH_PATIENCE_MS * PC_NS_PER_MS;
	for (size_t i = 0; r == 0 && i < target->n_tasks; i++)
		r = attach_process(args, target->tasks[i], deadline, counters);
	return r;
}
