/*
 * The groups that the BPF program charges to cgroups: a list of events, open on every CPU. They are
 * ordinary groups of the pool. So they are shared with whoever else counts those events there, take
 * turns like any other, and follow hotplug.
 */
#pragma once

#include "daemon/counting/attach_args.h"

struct bpf_source {
	unsigned refcount;
	struct target *cpus;
	struct counters *counters;
	size_t n_held; /* counter refs whose group's columns it holds */
};

/* Takes the client, the open list and the payer from args. Fails where BPF cannot serve. */
int bpf_source_open(const struct attach_args *args, struct bpf_source **ret);

/* For a restart: one on these CPUs, with no counters yet. NULL without memory. */
struct bpf_source *bpf_source_new(const struct pc_cpuset *cpus);

/* firsts is NULL, or has the first column that each counter ref's group had before a restart. */
int bpf_source_hold_columns(struct bpf_source *source, const uint32_t *firsts);

/* In a fiber, this may yield. */
void bpf_source_unref(struct bpf_source *source);
PC_DEFINE_AUTO(struct bpf_source *, bpf_source_unref)

static inline const struct counter_ref *bpf_source_ref(const struct bpf_source *source,
                                                       size_t context, size_t event)
{
	return &source->counters->contexts[context].counter_refs[event];
}

/* The index is that of an accum in a snapshot. */
static inline const struct counter_ref *bpf_source_ref_at(const struct bpf_source *source,
                                                          size_t index)
{
	return bpf_source_ref(source, index / source->counters->n_events,
	                      index % source->counters->n_events);
}
