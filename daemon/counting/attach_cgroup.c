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

static bool is_watched(const struct group *group)
{
	const struct counter_ref *ref = group->counter_refs;

	while (ref && !ref->is_watch)
		ref = ref->next;
	return ref;
}

/*
 * A group on a whole CPU takes counters from everyone's work. So the opener opens none for a plain
 * user, and their session may share only those that a watch keeps open anyway.
 */
static bool may_use(const struct client *client, const struct bpf_source *source)
{
	for (size_t i = 0; !(client->grants & GRANT_MONITOR) && i < source->n_held; i++) {
		const struct group *group = bpf_source_ref_at(source, i)->group;

		if (group && !is_watched(group))
			return false;
	}
	return true;
}

bool attach_cgroup_may_keep(const struct client *client, const struct counters *counters)
{
	const struct bpf_counters *bpf = counters->method_data;

	return !counters_use_bpf(counters) || may_use(client, bpf->source);
}

/* NULL if it cannot. */
static struct bpf_source *open_own_source(const struct attach_args *args)
{
	PC_AUTO(bpf_source_unref) struct bpf_source *source = NULL;

	if (!args->may_open_source || bpf_source_open(args, &source) < 0 ||
	    !may_use(args->client, source))
		return NULL;
	return PC_MOVE(source);
}

int attach_cgroup(const struct attach_args *args, struct counters *counters)
{
	PC_AUTO(bpf_source_unref) struct bpf_source *own = NULL;

	if (!cgroup_can_have_row(args->target->cgroup_path) ||
	    (!args->source && !(own = open_own_source(args))))
		return attach_cpus(args, counters);

	int r = check_controller(args);
	if (r == 0 && !own)
		r = args->reserve(args->payer, (struct footprint){ 0 });
	return r < 0 ? r
	             : bpf_counters_attach(counters, own ? own : args->source, args->births, !own);
}
