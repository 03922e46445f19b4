/* Restoring a session's BPF counters: see daemon/state.h. Their method saves them. */
#include <string.h>

#include "daemon/counting/bpf_counters.h"
#include "proto/error.h"

/* The source's groups, as a session on the machine would have saved them. */
static Saved__Counters groups_of(const Saved__Counters *saved)
{
	Saved__Counters groups = SAVED__COUNTERS__INIT;

	groups.places = saved->bpf->places;
	groups.n_places = saved->bpf->n_places;
	groups.saved_ns = saved->saved_ns;
	return groups;
}

bool bpf_counters_can_restore(const Saved__Counters *saved, const struct restore_args *args)
{
	const struct target *target = args->target;
	const struct target machine = { .kind = TARGET_MACHINE, .cpus = target->cpus };
	struct restore_args on_cpus = { args->client, &machine, args->open_list, args->fds };
	size_t n_events = args->open_list->n_events, n_cpus = saved->n_places;
	Saved__Counters groups = groups_of(saved);

	if (!program.id || saved->bpf->program != program.id || target->kind != TARGET_CGROUP ||
	    !cgroup_can_have_row(target->cgroup_path) || !cgroup_row_exists(target->cgroup_id) ||
	    groups.n_places != n_cpus || saved->bpf->n_columns != n_cpus * n_events ||
	    saved->bpf->n_seen != n_cpus * (1 + 2 * n_events))
		return false;
	for (size_t i = 0; i < n_cpus; i++)
		if (saved->places[i]->n_baseline != n_events ||
		    saved->places[i]->n_latest != n_events ||
		    groups.places[i]->id >= program.n_cpus)
			return false;
	return counters_can_restore(&groups, &on_cpus);
}

static int restore_source(struct obstack *arena, const Saved__Counters *saved,
                          const struct restore_args *args, struct bpf_source *source,
                          bool *ret_was_rotating)
{
	struct restore_args on_cpus = { args->client, source->cpus, args->open_list, args->fds };
	Saved__Counters groups = groups_of(saved);
	struct restored_counters restored = { 0 };

	int r = counters_restore(arena, &groups, &on_cpus, &restored);
	if (r != 0)
		return r;
	free(restored.baseline);
	source->counters = restored.counters;
	*ret_was_rotating = restored.was_rotating;
	return bpf_source_hold_columns(source, saved->bpf->columns);
}

int bpf_counters_restore(struct obstack *arena, const Saved__Counters *saved,
                         const struct restore_args *args, struct restored_counters *ret)
{
	size_t n_events = args->open_list->n_events;
	PC_AUTO(bpf_source_unref) struct bpf_source *source = bpf_source_new(args->target->cpus);
	PC_AUTO(counters_free)
	struct counters *counters = counters_new(n_events, args->client, args->target);
	bool was_rotating = false;

	int r = source && counters ? restore_source(arena, saved, args, source, &was_rotating)
	                           : pc_fail_no_memory();
	if (r == 0)
		r = bpf_counters_attach(counters, source, NULL, false);
	if (r != 0)
		return r;

	struct bpf_counters *bpf = counters->method_data;
	struct snapshot *baseline = calloc(1, counters_snapshot_size(counters));
	if (!baseline)
		return pc_fail_no_memory();
	memcpy(bpf->seen, saved->bpf->seen, saved->bpf->n_seen * sizeof(*bpf->seen));
	for (size_t i = 0; i < saved->n_places * n_events; i++) {
		const Saved__Place *place = saved->places[i / n_events];
		struct estimator *estimator = bpf_counters_estimator(bpf, i);

		baseline->accums[i] = accum_restore(place->baseline[i % n_events]);
		estimator->total = accum_restore(place->latest[i % n_events]);
		estimator_restart(estimator);
		bpf->readings[i].sampled = estimator->total.reading;
	}
	if (saved->flaw.len)
		counters->partial_reason = strdup(text_restore(arena, saved->flaw));
	*ret = (struct restored_counters){ PC_MOVE(counters), baseline, was_rotating };
	return 0;
}
