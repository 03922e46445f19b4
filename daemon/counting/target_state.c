/* Saving and restoring a struct target: see daemon/state.h. */
#include <string.h>

#include "daemon/counting/target.h"
#include "proto/error.h"

Saved__Target *target_save(struct obstack *arena, const struct target *target)
{
	Saved__Target *saved = arena_message(arena, &saved__target__descriptor);

	saved->kind = target->kind;
	saved->cgroup = text_save(target->cgroup_path);
	saved->cgroup_id = target->cgroup_id;
	saved->job = target->job;
	saved->cpus = arena_alloc(arena, PC_CPU_LIST_SIZE);
	pc_cpuset_format(target->cpus, saved->cpus, PC_CPU_LIST_SIZE);

	saved->n_tasks = target->n_tasks;
	saved->tasks = arena_alloc(arena, target->n_tasks * sizeof(*saved->tasks));
	for (size_t i = 0; i < target->n_tasks; i++) {
		saved->tasks[i] = arena_message(arena, &saved__task__descriptor);
		saved->tasks[i]->asked = target->tasks[i].asked;
		saved->tasks[i]->tid = target->tasks[i].tid;
		saved->tasks[i]->process = target->tasks[i].process;
	}
	return saved;
}

static int restore_tasks(const Saved__Target *saved, struct target *target)
{
	if (!saved->n_tasks || !(target->tasks = calloc(saved->n_tasks, sizeof(*target->tasks))))
		return pc_fail(-EINVAL, "it names no process");
	for (; target->n_tasks < saved->n_tasks; target->n_tasks++) {
		const Saved__Task *task = saved->tasks[target->n_tasks];

		target->tasks[target->n_tasks] =
			(struct target_task){ task->asked, task->tid, task->process };
	}
	return 0;
}

/* A cgroup that has gone, or has been made again, is left without a descriptor. */
static int restore_cgroup(const char *path, uint64_t id, struct target *target)
{
	PC_AUTO(target_free) struct target *now = NULL;

	if (target_new_cgroup(path, &now) == 0 && now->cgroup_id == id)
		target->cgroup = pc_move_fd(&now->cgroup);
	target->cgroup_id = id;
	target->cgroup_path = strdup(path);
	return target->cgroup_path ? 0 : pc_fail_no_memory();
}

int target_restore(struct obstack *arena, const Saved__Target *saved, struct target **ret)
{
	if (!saved || saved->kind > TARGET_MACHINE)
		return pc_fail(-EINVAL, "its target is of an unknown kind");
	struct target *target = *ret = target_alloc(saved->kind);
	if (!target || (*saved->job && !(target->job = strdup(saved->job))))
		return pc_fail_no_memory();
	if (target_kind_is_task(target->kind))
		return restore_tasks(saved, target);

	struct pc_cpuset cpus;
	int r = pc_cpuset_parse(saved->cpus, &cpus);
	if (r == 0)
		r = target_set_cpus(target, &cpus);
	if (r == 0 && target->kind == TARGET_CGROUP)
		r = restore_cgroup(text_restore(arena, saved->cgroup), saved->cgroup_id, target);
	return r;
}
