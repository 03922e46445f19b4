/* The results that -I has printed, one for each interval. */
#pragma once

#include "libclient/results/result.h"

struct pc_series_of_results PC_LIST(struct pc_results);

/* Gathers the intervals of each session, in order. Any other result is in a list by itself. */
struct pc_series_of_results pc_intervals_gather(struct pc_arena *arena, struct pc_results results);

/*
 * One result for all the time that a session's intervals cover, with a timeline of them. Its
 * regions are those of the last, since each interval has the totals so far. NULL without memory.
 */
struct pc_result *pc_intervals_sum(struct pc_results intervals);
