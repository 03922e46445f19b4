/*
 * A cgroup's counters under the BPF method. They hold no group. Their readings are the growth of
 * the cgroup's row in the columns of a source, and go through the estimators of their counter refs
 * as a group's would.
 *
 * A session's have a context for each CPU. A watch has thousands of cgroups, so each has just one
 * context, which sums all CPUs.
 */
#pragma once

#include "daemon/bpf/births.h"
#include "daemon/counting/bpf_source.h"

enum {
	CONTEXT_OF_ALL_CPUS = -1,
};

/* One event in one context. */
struct bpf_reading {
	struct counter_reading sampled; /* what its estimator sees */
	struct counter_reading rest;    /* that missed nothing, and says nothing of what did */
	uint64_t turns;                 /* that its source had had when its last slice ended */
};

struct bpf_counters {
	struct counters *counters;
	struct bpf_source *source;
	struct cgroup_row *row;
	struct bpf_reading *readings; /* as the accums of a snapshot */
	bool is_sliced;
	struct bpf_counters *prev, *next;

	/* The row as last read. For each CPU: its time, then each event's value and missed time. */
	uint64_t seen[];
};

/*
 * Makes empty counters count their target from now on, or from its birth if the listener heard of
 * that. It may be NULL, and must be younger than the source.
 */
int bpf_counters_attach(struct counters *counters, struct bpf_source *source,
                        struct birth_listener *births, bool sums_cpus);

/* That of the reading with this index. */
static inline struct estimator *bpf_counters_estimator(const struct bpf_counters *bpf, size_t index)
{
	size_t n_events = bpf->counters->n_events;

	return &bpf->counters->contexts[index / n_events].counter_refs[index % n_events].estimator;
}

/* How many numbers seen has. */
size_t bpf_counters_n_seen(const struct bpf_source *source);

/* Reads the row into the readings. */
void bpf_counters_update(struct bpf_counters *bpf);

/* The source's contexts that one context sums: the first, and the one after the last. */
struct context_range {
	size_t first, end;
};

struct context_range bpf_counters_cpus(const struct bpf_counters *bpf, size_t context);

/* All of them, in the order of their attaching. There is one observer of their coming and going. */
struct bpf_counters *bpf_counters_first(void);
void bpf_counters_observe(void (*callback)(struct bpf_counters *bpf, bool is_leaving));

/* As counters_can_restore() and counters_restore(), for a message that has BPF's part. */
bool bpf_counters_can_restore(const Saved__Counters *saved, const struct restore_args *args);
int bpf_counters_restore(struct obstack *arena, const Saved__Counters *saved,
                         const struct restore_args *args, struct restored_counters *ret);
