/* A flat profile: how much of the weight fell in each function, whoever called it. */
#pragma once

#include "cli/profile/stacks.h"

struct overhead {
	const struct function *function;
	uint64_t self;  /* in the function itself */
	uint64_t total; /* there, or in what it called */
	double self_share, total_share;
};

/* Of all threads together, or of one. */
struct overheads {
	uint64_t samples, weight;
	size_t count;
	struct overhead *items; /* the largest self first */
};

struct flat_profile {
	const struct stacks *stacks;
	struct overheads all;
	bool per_thread;
	size_t n_threads;          /* 0 unless per_thread */
	struct overheads *threads; /* by their ids in stacks */
};

/* Start from zero. The stacks must outlast it. Even after a failure, it must be cleared. */
int flat_profile_compute(struct flat_profile *flat, const struct stacks *stacks, bool per_thread);
void flat_profile_clear(struct flat_profile *flat);

static inline void flat_profile_clear_at_exit(struct flat_profile *flat)
{
	flat_profile_clear(flat);
}
