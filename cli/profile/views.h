/* The ways in which "pcctl report" shows profiles, on stdout. Each has a file of its own. */
#pragma once

#include "cli/profile/flat.h"
#include "libclient/results/amount.h"

int view_flat_table(const struct flat_profile *flat, bool is_full);
int view_flat_json(const struct flat_profile *flat);
int view_flat_csv(const struct flat_profile *flat);

/* These two need sorted stacks. */
int view_folded(const struct stacks *stacks);
int view_flame_graph(const struct stacks *stacks);

static inline struct pc_amount view_thread_id(int64_t id)
{
	return id == NO_THREAD_ID ? PC_NO_AMOUNT : pc_whole(id);
}

/* Such as "1.204 s", and "1,204 samples of cpu-clock, for 1.204 s". */
struct phrase view_weight(const struct stacks *stacks, uint64_t weight);
struct phrase view_amount(const struct stacks *stacks, uint64_t samples, uint64_t weight);

/* Such as "1,204 samples of cpu-clock, for 1.204 s in user mode; 0 lost, throttled 0 times". */
struct phrase view_heading(const struct stacks *stacks);
