/*
 * A job's share of the node's energy, which is an estimate. In each interval the job gets the
 * energy of the packages and the memory, times its CPU time over the node's busy CPU time. So the
 * jobs that run also carry what the idle CPUs take.
 */
#pragma once

#include "proto/base.h"

struct watch;

struct node_reading {
	uint64_t source; /* 0 if there is no reading; only those of one source can be compared */
	double joules;
	uint64_t busy_ns;
};

/* Start from zero. All but the reading is saved. */
struct energy_share {
	double joules;
	uint64_t cpu_ns;           /* the job's, when the last interval ended */
	uint64_t unmetered_cpu_ns; /* the part of that for which no energy was counted */
	bool is_known;
	bool had_neighbours; /* in some interval, another job had processes on the node */
	struct node_reading last;
};

/* The energy comes from the first of these that counts it. The list ends with NULL, and must last.
 */
void energy_share_use_watches(struct watch *const *list);

/* Ends an interval. cpu_ns is all that the job has used. */
void energy_share_update(struct energy_share *share, uint64_t cpu_ns);

bool energy_share_is_partial(const struct energy_share *share);
