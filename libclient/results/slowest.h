/* Which rank and which thread of a merge took longest. Of equals, each gives the first. */
#pragma once

#include "libclient/results/result.h"

struct pc_slowest_rank {
	const struct pc_result *report; /* NULL unless the result has a spread of elapsed time */
	double time_ns, median_ns;
	bool is_outside_mpi; /* or else the times are elapsed times */
};

/* Ranks that wait for each other end together, so where MPI calls were timed, they are left out. */
struct pc_slowest_rank pc_slowest_rank_of(const struct pc_result *merge);

/* The count that says how busy a thread was: a clock, cycles, or else the first. It may be NULL. */
const struct pc_count *pc_thread_load(const struct pc_share *thread);

/* Among a result's rows for single threads. NULL if it has none. */
const struct pc_share *pc_busiest_thread(const struct pc_result *result);

/* The report that has the busiest thread of all, or NULL. */
const struct pc_result *pc_report_of_busiest_thread(const struct pc_result *merge);

/* The region whose slowest thread is furthest behind the mean, or NULL. Its balance names it. */
const struct pc_region *pc_least_balanced_region(const struct pc_result *result);
