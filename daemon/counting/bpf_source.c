#include "daemon/counting/bpf_source.h"

#include "daemon/counting/attach_cpus.h"
#include "daemon/counting/mux.h"
#include "proto/error.h"

struct bpf_source *bpf_source_new(const struct pc_cpuset *cpus)
{
	PC_AUTO(bpf_source_unref) struct bpf_source *source = calloc(1, sizeof(*source));

	if (!source)
		return NULL;
	source->refcount = 1;
	if (!(source->cpus = target_alloc(TARGET_MACHINE)) ||
	    target_set_cpus(source->cpus, cpus) < 0)
		return NULL;
	return PC_MOVE(source);
}

int bpf_source_hold_columns(struct bpf_source *source, const uint32_t *firsts)
{
	const struct counters *counters = source->counters;

	for (; source->n_held < counters->n_contexts * counters->n_events; source->n_held++) {
		struct group *group = bpf_source_ref_at(source, source->n_held)->group;
		int cpu = counters->contexts[source->n_held / counters->n_events].id;

		int r = group ? columns_hold(&group->columns, cpu, group->n_members,
		                             firsts ? firsts[source->n_held] : 0)
		              : 0;
		if (r < 0)
			return r;
		if (group && group->columns.holders == 1)
			group_fill_columns(group);
	}
	return 0;
}

int bpf_source_open(const struct attach_args *args, struct bpf_source **ret)
{
	struct attach_args on_cpus = *args;
	struct pc_cpuset present;

	if (program_problem())
		return pc_fail(-EOPNOTSUPP, "%s", program_problem());
	int r = pc_cpuset_present(&present);
	if (r < 0)
		return r;

	PC_AUTO(bpf_source_unref) struct bpf_source *source = bpf_source_new(&present);
	if (!source || !(source->counters = counters_new(args->open_list->n_events, args->client,
	                                                 source->cpus)))
		return pc_fail_no_memory();
	on_cpus.target = source->cpus;
	r = attach_cpus(&on_cpus, source->counters);
	if (r < 0)
		return r;

	/* A new group is paused until now, which would show as missed time. */
	mux_replan();
	r = bpf_source_hold_columns(source, NULL);
	if (r == 0)
		*ret = PC_MOVE(source);
	return r;
}

void bpf_source_unref(struct bpf_source *source)
{
	if (!source || --source->refcount)
		return;
	for (size_t i = 0; i < source->n_held; i++)
		if (bpf_source_ref_at(source, i)->group)
			columns_release(&bpf_source_ref_at(source, i)->group->columns);
	counters_free(source->counters);
	target_free(source->cpus);
	free(source);
}
