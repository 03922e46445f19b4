/*
 * A process has to be attached thread by thread, while it goes on creating threads. One that is
 * born meanwhile inherits its creator's events if those were open already, and nobody can tell
 * afterwards whether they were. Attaching it as well could count it twice; leaving it could miss
 * it. So an attach is exact only if the list of threads is the same before and after. Otherwise
 * all is closed and tried again, and in the end the last try stands and is marked.
 */
#include "daemon/counting/attach.h"

#include <string.h>

#include "daemon/counting/link.h"
#include "daemon/counting/pool.h"
#include "daemon/counting/procfs.h"
#include "proto/error.h"

enum {
	ATTACH_TRIES = 50,
	ATTACH_PATIENCE_MS = 100,
};

static struct opener_request request_for(const struct attachment *attachment,
                                         enum opener_operation operation, size_t first,
                                         size_t count)
{
	struct opener_request request = {
		.operation = operation,
		.client = *attachment->client,
		.n_events = (uint32_t)count,
		.members = attachment->plan->members >> first,
	};

	memcpy(request.events, attachment->plan->events + first, count * sizeof(struct encoding));
	return request;
}

static int reserve(const struct attachment *attachment, size_t n_places)
{
	return attachment->reserve(
		attachment->payer,
		counters_footprint(n_places, attachment->plan->n_events,
	                           target_kind_is_task(attachment->target->kind)));
}

static int attach_thread(const struct attachment *attachment, const struct target_task *task,
                         pid_t tid, struct counters *counters)
{
	const struct plan *plan = attachment->plan;
	bool inherit = attachment->target->kind == TARGET_PROCESS;
	struct opener_request request = request_for(attachment, OPEN_TASK, 0, plan->n_events);
	PC_AUTO(pc_fds_close) struct pc_fds fds = { 0 };

	request.pid = task->process;
	request.tid = tid;
	request.flags = OPEN_SENTINEL | (inherit ? OPEN_INHERIT : 0) | attachment->flags;
	int r = link_call(&request, -1, target_task_name(attachment->target, task).text, NULL,
	                  &fds);
	if (r < 0)
		return r;

	struct place *place = counters_add_place(counters, inherit ? tid : task->asked);
	if (!place)
		return pc_fail_no_memory();
	place->sentinel = sentinel_adopt(pc_move_fd(&fds.fd[0]), tid == task->tid);

	for (size_t first = 0, count; first < plan->n_events; first += count) {
		count = plan_group_size(plan, first);

		struct group *group =
			group_new(plan->events + first, fds.fd + 1 + first, count, inherit);
		if (!group)
			return pc_fail_no_memory();
		place_tap(place, plan, first, group);
	}
	return 0;
}

/* Returns 1 if the attach was exact, 0 if it was not, or -errno. */
static int try_process(const struct attachment *attachment, const struct target_task *task,
                       struct counters *counters)
{
	PC_AUTO(pid_list_clear) struct pid_list before = { 0 }, after = { 0 };
	size_t n_places = counters->n_places;
	bool whole_before = false, whole_after = false;

	int r = procfs_threads(task->process, &before, &whole_before);
	if (r == 0)
		r = reserve(attachment, n_places + before.count);
	if (r < 0)
		return r;

	for (size_t i = 0; i < before.count; i++) {
		r = attach_thread(attachment, task, before.pids[i], counters);
		if (r < 0 && r != -ESRCH)
			return r;
	}
	if (counters->n_places == n_places)
		return r;

	/* A process that has gone by now leaves nothing to miss. */
	r = procfs_threads(task->process, &after, &whole_after);
	if (r < 0)
		return r == -ESRCH ? 1 : r;
	return whole_before && whole_after && before.count == after.count &&
	       memcmp(before.pids, after.pids, before.count * sizeof(pid_t)) == 0;
}

static int attach_process(const struct attachment *attachment, const struct target_task *task,
                          uint64_t deadline, struct counters *counters)
{
	size_t n_places = counters->n_places;

	for (unsigned tries = 1;; tries++) {
		int r = try_process(attachment, task, counters);

		if (r != 0)
			return r < 0 ? r : 0;
		if (tries == ATTACH_TRIES || pc_now_ns() > deadline) {
			counters->attach_was_inexact = true;
			return 0;
		}
		counters_truncate(counters, n_places);
	}
}

static bool is_asked_for(const struct target *target, pid_t pid)
{
	for (size_t i = 0; i < target->n_tasks; i++)
		if (target->tasks[i].process == pid)
			return true;
	return false;
}

/* Leaves out the client and its subshell, which are children of a shell that counts itself. */
static size_t count_earlier_children(const struct attachment *attachment)
{
	PC_AUTO(pid_list_clear) struct pid_list children = { 0 };
	const struct target *target = attachment->target;
	struct task_status client = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < target->n_tasks; i++)
		procfs_append_children(target->tasks[i].process, &children);
	if (children.count)
		procfs_status(attachment->client->pid, &client);
	for (size_t i = 0; i < children.count; i++)
		count += children.pids[i] != client.process && children.pids[i] != client.parent &&
		         !is_asked_for(target, children.pids[i]);
	return count;
}

static int attach_tasks(const struct attachment *attachment, struct counters *counters)
{
	const struct target *target = attachment->target;
	uint64_t deadline = pc_now_ns() + ATTACH_PATIENCE_MS * PC_NS_PER_MS;
	int r = 0;

	if (target->kind == TARGET_THREAD) {
		r = reserve(attachment, 1);
		return r < 0 ? r
		             : attach_thread(attachment, target->tasks, target->tasks->tid,
		                             counters);
	}
	if (!(attachment->flags & OPEN_NO_CHILDREN))
		counters->earlier_children = count_earlier_children(attachment);
	for (size_t i = 0; r == 0 && i < target->n_tasks; i++)
		r = attach_process(attachment, &target->tasks[i], deadline, counters);
	return r;
}

static enum opener_operation operation_on_cpus(const struct target *target)
{
	return target->kind == TARGET_CGROUP ? OPEN_CGROUP : OPEN_CPU;
}

static int open_shared_group(const struct attachment *attachment, int cpu, size_t first,
                             size_t count, struct group **ret)
{
	const struct target *target = attachment->target;
	struct opener_request request =
		request_for(attachment, operation_on_cpus(target), first, count);
	PC_AUTO(pc_fds_close) struct pc_fds fds = { 0 };
	struct opener_reply reply = { 0 };

	request.cpu = cpu;
	int r = link_call(&request, target->cgroup, target_name(target).text, &reply, &fds);
	if (reply.error == -ENOENT && target->kind == TARGET_CGROUP)
		return pc_fail(r,
		               "cannot count %s: the kernel has no perf_event controller there; "
		               "unmount it from cgroup v1, or enable any controller in the root's "
		               "cgroup.subtree_control",
		               target_name(target).text);
	if (r < 0)
		return r;

	*ret = group_new(request.events, fds.fd, count, false);
	return *ret ? 0 : pc_fail_no_memory();
}

static int tap_shared_group(const struct attachment *attachment, struct place *place, size_t first)
{
	const struct plan *plan = attachment->plan;
	struct pool_key key = { attachment->target->cgroup_id, place->id };
	size_t count = plan_group_size(plan, first);

	for (size_t i = first; i < first + count; i++)
		if (plan->only_on[i] && !pc_cpuset_has(plan->only_on[i], place->id))
			return 0;

	struct group *group = pool_find(key, plan->events + first, count);
	if (group) {
		place_tap(place, plan, first, group);
		return 0;
	}

	int r = open_shared_group(attachment, place->id, first, count, &group);
	if (r < 0)
		return r;
	place_tap(place, plan, first, group);
	return pool_add(key, group);
}

static int attach_cpus(const struct attachment *attachment, struct counters *counters)
{
	const struct pc_cpuset *cpus = &attachment->target->cpus;
	const struct plan *plan = attachment->plan;
	int r = reserve(attachment, pc_cpuset_count(cpus));

	for (int cpu = -1; r == 0 && (cpu = pc_cpuset_next(cpus, cpu)) >= 0;) {
		struct place *place = counters_add_place(counters, cpu);

		if (!place)
			return pc_fail_no_memory();
		for (size_t i = 0; r == 0 && i < plan->n_events; i += plan_group_size(plan, i))
			r = tap_shared_group(attachment, place, i);
	}
	return r;
}

int attach_authorise(const struct client *client, const struct target *target)
{
	struct opener_request request = { .client = *client };
	struct pc_fds none;

	if (!target_kind_is_task(target->kind)) {
		request.operation = operation_on_cpus(target);
		return link_call(&request, target->cgroup, target_name(target).text, NULL, &none);
	}

	/* Each thread is checked as it is opened. This only refuses a stranger's process early. */
	request.operation = OPEN_TASK;
	for (size_t i = 0; i < target->n_tasks; i++) {
		request.pid = target->tasks[i].process;
		request.tid = target->tasks[i].tid;

		/* A main thread may have exited before the others. */
		int r = link_call(&request, -1, target_task_name(target, &target->tasks[i]).text,
		                  NULL, &none);
		if (r < 0 && r != -ESRCH)
			return r;
	}
	return 0;
}

int attach(const struct attachment *attachment, struct counters **ret)
{
	PC_AUTO(counters_free) struct counters *counters = calloc(1, sizeof(*counters));

	if (!counters)
		return pc_fail_no_memory();
	counters->n_events = attachment->plan->n_events;

	int r = target_kind_is_task(attachment->target->kind) ? attach_tasks(attachment, counters)
	                                                      : attach_cpus(attachment, counters);
	if (r < 0)
		return r;
	*ret = PC_MOVE(counters);
	return 0;
}
