#include "daemon/counting/descendants.h"

#include "daemon/fiber.h"
#include "proto/bounds.h"
#include "proto/error.h"

static struct pid_list children_of(pid_t process)
{
	PC_AUTO(pid_list_clear) struct pid_list threads = { 0 };
	bool whole;

	procfs_threads(process, &threads, &whole);
	return procfs_children(&threads);
}

size_t descendants_count_children(const struct target *target, pid_t client)
{
	struct task_status caller = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < target->n_tasks; i++) {
		PC_AUTO(pid_list_clear)
		struct pid_list children = children_of(target->tasks[i].process);

		if (children.count && !caller.process)
			procfs_status(client, &caller);
		for (const pid_t *child = children.pids;
		     child && child < children.pids + children.count; child++)
			count += *child != caller.process && *child != caller.parent &&
			         !target_has_process(target, *child);
	}
	return count;
}

static int add_process(struct target *target, size_t level, pid_t process)
{
	struct task_status status;

	if (target_has_process(target, process) || procfs_status(process, &status) < 0 ||
	    status.levels <= level)
		return 0;
	if (target->n_tasks == PC_PIDS_MAX)
		return pc_fail(
			-EINVAL,
			"the tree has more than %d processes; count a part of it, or its cgroup",
			PC_PIDS_MAX);

	struct target_task *grown =
		reallocarray(target->tasks, target->n_tasks + 1, sizeof(*grown));
	if (!grown)
		return pc_fail_no_memory();
	target->tasks = grown;
	grown[target->n_tasks++] = (struct target_task){ status.ids[level], process, process };
	return 0;
}

int descendants_add(struct target *target, pid_t client, const struct pid_list *processes)
{
	struct task_status caller = { .levels = 1 };

	int r = processes->count ? procfs_status(client, &caller) : 0;
	for (size_t i = 0; r == 0 && i < processes->count; i++) {
		if (processes->pids[i] != client)
			r = add_process(target, caller.levels - 1, processes->pids[i]);
		fiber_yield();
	}
	return r;
}

int descendants_add_all(struct target *target, pid_t client)
{
	int r = procfs_lists_children()
	                ? 0
	                : pc_fail(-EOPNOTSUPP, "this kernel does not list a process's children; "
	                                       "name them all with -p");

	for (size_t i = 0; r == 0 && i < target->n_tasks; i++) {
		PC_AUTO(pid_list_clear)
		struct pid_list children = children_of(target->tasks[i].process);

		r = descendants_add(target, client, &children);
	}
	return r;
}
