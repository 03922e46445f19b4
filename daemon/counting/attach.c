#include "daemon/counting/attach.h"

#include "daemon/counting/attach_cpus.h"
#include "daemon/counting/attach_tasks.h"
#include "daemon/counting/fit.h"
#include "daemon/counting/link.h"
#include "daemon/counting/procfs.h"
#include "daemon/counting/rotation.h"
#include "proto/error.h"

int attach_authorise(const struct client *client, const struct target *target)
{
	struct opener_request request = { .client = *client };
	struct pc_fds none;

	if (!target_kind_is_task(target->kind)) {
		request.operation = target->kind == TARGET_CGROUP ? OPEN_CGROUP : OPEN_CPU;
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
		rotations_let_others_run();
	}
	return 0;
}

int attach_check_room(const struct plan *plan, const struct target *target, char **ret_cgroup)
{
	bool on_tasks = target_kind_is_task(target->kind);
	int r = 0;

	if (!encodings_on_core(plan->events, plan->n_events))
		return 0;
	if (on_tasks && !(*ret_cgroup = procfs_cgroup(target->tasks->tid)))
		return pc_fail_no_memory();

	rotations_measure();
	for (size_t first = 0; r == 0 && first < plan->n_events;
	     first += plan_group_size(plan, first))
		r = group_check_fit(plan->events + first, plan_group_size(plan, first), !on_tasks,
		                    *ret_cgroup);
	return r;
}

int attach(struct attachment attachment, struct counters **ret)
{
	PC_AUTO(counters_free)
	struct counters *counters =
		counters_new(attachment.plan->n_events, attachment.client, attachment.target);
	PC_AUTO(free) char *cgroup = NULL;

	if (!counters)
		return pc_fail_no_memory();

	int r = attach_check_room(attachment.plan, attachment.target, &cgroup);
	attachment.cgroup = cgroup;
	if (r == 0)
		r = (target_kind_is_task(attachment.target->kind) ? attach_tasks : attach_cpus)(
			&attachment, counters);
	if (r < 0)
		return r;

	rotations_replan();
	*ret = PC_MOVE(counters);
	return 0;
}
