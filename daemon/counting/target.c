#include "daemon/counting/target.h"

#include <sys/stat.h>

#include "daemon/counting/cgroup.h"
#include "daemon/counting/procfs.h"
#include "daemon/counting/shared_cpuset.h"
#include "daemon/fiber.h"
#include "proto/bounds.h"
#include "proto/error.h"
#include "proto/text.h"

enum {
	SEARCH_MS = 500, /* for all the ids of one request */
};

struct target *target_alloc(enum target_kind kind)
{
	PC_AUTO(free) struct target *target = calloc(1, sizeof(*target));

	if (!target || target_set_cpus(target, &(struct pc_cpuset){ 0 }) < 0)
		return NULL;
	target->kind = kind;
	target->cgroup = -1;
	return PC_MOVE(target);
}

int target_set_cpus(struct target *target, const struct pc_cpuset *cpus)
{
	const struct pc_cpuset *kept = shared_cpuset_hold(cpus);

	if (!kept)
		return pc_fail_no_memory();
	shared_cpuset_release(target->cpus);
	target->cpus = kept;
	return 0;
}

static int take_present_cpus(struct target *target)
{
	struct pc_cpuset present;
	int r = pc_cpuset_present(&present);

	return r < 0 ? r : target_set_cpus(target, &present);
}

void target_close_cgroup(struct target *target)
{
	close_at_exit(&target->cgroup);
	target->cgroup = -1;
}

void target_free(struct target *target)
{
	if (!target)
		return;
	close_at_exit(&target->cgroup);
	shared_cpuset_release(target->cpus);
	free(target->cgroup_path);
	free(target->job);
	free(target->tasks);
	free(target);
}

/* Most callers ask about themselves, from the daemon's own PID namespace. One look shows that. */
static int find_task(const struct target *target, pid_t caller, uint64_t deadline_ns,
                     struct target_task *task, struct task_status *ret)
{
	task->tid = task->asked;
	if (procfs_status(task->tid, ret) == 0 && ret->process == caller && ret->levels == 1)
		return 0;

	int r = procfs_translate(caller, task->asked, deadline_ns, &task->tid);
	if (r < 0)
		return r;
	r = procfs_status(task->tid, ret);
	return r == -ESRCH ? pc_fail(r, "%s does not exist or has exited",
	                             target_task_name(target, task).text)
	                   : r;
}

static int add_task(struct target *target, pid_t caller, pid_t id, uint64_t deadline_ns)
{
	struct target_task task = { .asked = id };
	struct task_status status;

	if (id <= 0)
		return pc_fail(-EINVAL, "%d is not a process or thread id", id);
	for (size_t i = 0; i < target->n_tasks; i++)
		if (target->tasks[i].asked == id)
			return 0;

	int r = find_task(target, caller, deadline_ns, &task, &status);
	if (r < 0)
		return r;
	if (target->kind == TARGET_PROCESS && status.process != task.tid)
		return pc_fail(-EINVAL, "%d is a thread, not a process; count it as a thread (-t)",
		               id);

	task.process = status.process;
	target->tasks[target->n_tasks++] = task;
	return 0;
}

int target_new_tasks(enum target_kind kind, pid_t caller, const pid_t *ids, size_t count,
                     struct target **ret)
{
	if (kind == TARGET_THREAD && count != 1)
		return pc_fail(-EINVAL, "a session takes one thread, not %zu", count);
	if (count == 0 || count > PC_PIDS_MAX)
		return pc_fail(-EINVAL, "a session takes 1 to %d processes, not %zu", PC_PIDS_MAX,
		               count);

	PC_AUTO(target_free) struct target *target = target_alloc(kind);
	if (!target || !(target->tasks = calloc(count, sizeof(*target->tasks))))
		return pc_fail_no_memory();

	uint64_t deadline_ns = pc_now_ns() + SEARCH_MS * PC_NS_PER_MS;
	for (size_t i = 0; i < count; i++) {
		int r = add_task(target, caller, ids[i], deadline_ns);

		if (r < 0)
			return r;
		fiber_yield();
	}
	*ret = PC_MOVE(target);
	return 0;
}

int target_new_cgroup(const char *path, struct target **ret)
{
	PC_AUTO(target_free) struct target *target = target_alloc(TARGET_CGROUP);
	struct stat folder;

	if (!target)
		return pc_fail_no_memory();
	target->cgroup = cgroup_open(path, &target->cgroup_path);
	if (target->cgroup < 0)
		return target->cgroup;
	if (fstat(target->cgroup, &folder) < 0)
		return pc_errno();
	target->cgroup_id = folder.st_ino;

	int r = take_present_cpus(target);
	if (r < 0)
		return r;
	*ret = PC_MOVE(target);
	return 0;
}

static int narrow(struct target *target, const char *list)
{
	struct pc_cpuset asked, online;
	char text[128];

	int r = pc_cpuset_parse(list, &asked);
	if (r == 0)
		r = pc_cpuset_online(&online);
	if (r < 0)
		return r;
	for (int cpu = -1; (cpu = pc_cpuset_next(&asked, cpu)) >= 0;) {
		if (!pc_cpuset_has(&online, cpu)) {
			pc_cpuset_format(&online, text, sizeof(text));
			return pc_fail(-ESRCH, "CPU %d is not online; choose from %s", cpu, text);
		}
	}
	return target_set_cpus(target, &asked);
}

int target_new_cpus(const char *list, struct target **ret)
{
	PC_AUTO(target_free)
	struct target *target = target_alloc(list ? TARGET_CPUS : TARGET_MACHINE);

	if (!target)
		return pc_fail_no_memory();
	int r = take_present_cpus(target);
	if (r == 0 && list)
		r = narrow(target, list);
	if (r < 0)
		return r;
	*ret = PC_MOVE(target);
	return 0;
}

struct target_name target_task_name(const struct target *target, const struct target_task *task)
{
	struct target_name name;

	snprintf(name.text, sizeof(name.text), "%s %d",
	         target->kind == TARGET_THREAD ? "thread" : "process", task->asked);
	return name;
}

struct target_name target_name(const struct target *target)
{
	struct target_name name = { "the whole machine" };
	char cpus[128];

	if (target->n_tasks == 1) {
		name = target_task_name(target, target->tasks);
	} else if (target->n_tasks) {
		snprintf(name.text, sizeof(name.text), "%zu processes", target->n_tasks);
	} else if (target->kind == TARGET_CGROUP) {
		snprintf(name.text, sizeof(name.text), "cgroup '%s'",
		         pc_quote(target->cgroup_path).text);
	} else if (target->kind == TARGET_CPUS) {
		pc_cpuset_format(target->cpus, cpus, sizeof(cpus));
		snprintf(name.text, sizeof(name.text), "CPU%s %s",
		         pc_plural(pc_cpuset_count(target->cpus)), cpus);
	}
	return name;
}

bool target_has_process(const struct target *target, pid_t pid)
{
	for (size_t i = 0; target->kind == TARGET_PROCESS && i < target->n_tasks; i++)
		if (target->tasks[i].process == pid)
			return true;
	return false;
}
