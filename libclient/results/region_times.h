/* What each region means for the length of the run. docs/regions.md defines these for users. */
#pragma once

#include "libclient/results/result.h"

struct pc_region_time {
	const struct pc_region *region;
	const struct pc_region_time *parent; /* NULL for an outermost region */
	double time_ns;                      /* of the thread that spent longest there */
	double self_ns;                      /* the part of that which is in no region inside */
	double share;                        /* of the elapsed time */
	int64_t threads;                     /* in all ranks, or 0 if that is unknown */

	/*
	 * The slowest thread's work beyond the mean, as a share of its own. Both are 0 for one
	 * thread, and for a region of waiting, whose longest thread is a fast one.
	 */
	bool has_imbalance;
	double imbalance, imbalance_ns;
};

struct pc_region_times PC_LIST(struct pc_region_time);

/* One for each of the result's regions, in their order. It is empty without memory. */
struct pc_region_times pc_region_times_of(struct pc_arena *arena, const struct pc_result *result);
