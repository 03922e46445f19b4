#include "daemon/counting/attach.h"

#include <limits.h>
#include <sys/param.h>

#include "daemon/counting/attach_cgroup.h"
#include "daemon/counting/attach_cpus.h"
#include "daemon/counting/attach_tasks.h"
#include "daemon/counting/mux.h"
#include "daemon/counting/opener_client.h"
#include "daemon/counting/procfs.h"
#include "daemon/fiber.h"
#include "proto/error.h"

int attach_authorise_task(const struct client *client, const struct target *target,
                          const struct target_task *task)
{
	struct opener_request request = {
		.operation = OPEN_TASK, .client = *client, .pid = task->process, .tid = task->tid
	};
	struct pc_fds none;

	return opener_call(&request, -1, target_task_name(target, task).text, NULL, &none);
}

int attach_authorise(const struct client *client, const struct target *target)
{
	struct opener_request request = { .client = *client };
	struct pc_fds none;

	if (!target_kind_is_task(target->kind)) {
		request.operation = target->kind == TARGET_CGROUP ? OPEN_CGROUP : OPEN_CPU;
		return opener_call(&request, target->cgroup, target_name(target).text, NULL, &none);
	}

	/* Each thread is checked as it is opened. This only refuses a stranger's process early. */
	for (size_t i = 0; i < target->n_tasks; i++) {
		/* A main thread may have exited before the others. */
		int r = attach_authorise_task(client, target, &target->tasks[i]);
		if (r < 0 && r != -ESRCH)
			return r;
		fiber_yield();
	}
	return 0;
}

int attach_check_room(const struct encoding *events, size_t count, enum target_kind kind)
{
	unsigned size = encodings_on_counters(events, count), general = UINT_MAX;

	if (size)
		mux_measure();
	if (size <= 1)
		return 0;
	if (!target_kind_is_task(kind) && size > mux_budget())
		return pc_fail(-EOPNOTSUPP,
		               "a group needs %u counters at once, and CPUs and cgroups may hold "
		               "%u; split it, or raise 'shared_counters' in pcd.conf",
		               size, mux_budget());
	if (events_fit(events, count))
		return 0;

	for (const struct core_pmu *pmu = core_pmus; pmu < core_pmus + n_core_pmus; pmu++)
		general = pmu->general ? MIN(general, pmu->general) : general;
	return pc_fail(-EOPNOTSUPP,
	               "a group of %u hardware events does not fit the %u general counters that "
	               "the NMI watchdog and other tools leave free; split it",
	               size, general);
}

int attach(struct attach_args args, struct counters **ret)
{
	PC_AUTO(counters_free)
	struct counters *counters =
		counters_new(args.open_list->n_events, args.client, args.target);
	const struct open_list *open_list = args.open_list;
	bool on_tasks = target_kind_is_task(args.target->kind);
	PC_AUTO(free) char *cgroup = NULL;

	if (!counters || (on_tasks && encodings_on_core(open_list->events, open_list->n_events) &&
	                  !(cgroup = procfs_cgroup(args.target->tasks->tid))))
		return pc_fail_no_memory();
	args.cgroup = cgroup;

	int r = on_tasks                             ? attach_tasks(&args, counters)
	        : args.target->kind == TARGET_CGROUP ? attach_cgroup(&args, counters)
	                                             : attach_cpus(&args, counters);
	if (r < 0)
		return r;

	mux_replan();
	*ret = PC_MOVE(counters);
	return 0;
}
