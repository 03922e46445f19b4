#include "daemon/counting/attach_cgroup.h"

#include "daemon/counting/attach_cpus.h"
#include "daemon/counting/bpf_counters.h"

/*
 * The program hears of a running task's move through the perf_event controller, so it needs that as
 * the kernel's events do. Once the kernel has it, it keeps it.
 */
static int check_controller(const struct attach_args *args)
{
	static bool is_there;
	int r = is_there || args->target->cgroup < 0 ? 0
	                                             : attach_cpus_try(args->client, args->target);

	is_there |= r == 0 && args->target->cgroup >= 0;
	return r;
}

int attach_cgroup(const struct attach_args *args, struct counters *counters)
{
	PC_AUTO(bpf_source_unref) struct bpf_source *own = NULL;

	/*
	 * The opener opens no group on a whole CPU for a plain user, since that would take counters
	 * from other people's work. So their session has a source only if it can share every group.
	 */
	if (!cgroup_can_have_row(args->target->cgroup_path) ||
	    (!args->source && (!args->may_open_source || bpf_source_open(args, &own) < 0)))
		return attach_cpus(args, counters);

	int r = check_controller(args);
	if (r == 0 && !own)
		r = args->reserve(args->payer, (struct footprint){ 0 });
	return r < 0 ? r
	             : bpf_counters_attach(counters, own ? own : args->source, args->births, !own);
}
