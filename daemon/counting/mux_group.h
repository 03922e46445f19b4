/*
 * What the multiplexer keeps for one hardware group. It lasts as long as the group, also while that
 * is in no mux context. None of it is saved: the next daemon works it out again.
 */
#pragma once

#include "daemon/counting/constraints.h"
#include "daemon/counting/periodic_reads.h"

struct mux_group {
	struct group *group;
	char *cgroup; /* that it counts, or that its task runs in; NULL for a whole CPU */
	struct pmu_load *load;
	bool has_long_turns; /* its session would rather be cheap than accurate */

	struct mux_context *mux; /* NULL while it takes no turns, as an exported one never does */
	struct mux_node *node;
	struct mux_group *prev, *next; /* at that node */
	double due;                    /* as in schedule.h, so that a round outlasts a schedule */
	uint64_t waited_ns;            /* by its clock, when a turn last resumed it; or 0 */
	unsigned slices_until_steady;  /* in which it has to run, before it may be a reference */

	/* For noticing that it is starved: see thread_demand.h. */
	struct counter_reading window_start;
	uint64_t peeked_ns;

	struct periodic_reads periodic_reads;
};

/* Gives the group its mux_group, unless it has one. The cgroup is copied. */
int mux_group_create(struct group *group, const char *cgroup);
void mux_group_free(struct mux_group *mux_group);
