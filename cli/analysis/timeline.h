/* A timeline that keeps to a fixed number of intervals, however long the command runs. */
#pragma once

#include "libclient/results/result.h"

/* How many threads were on a CPU or queued for one. The other series are metrics. */
#define SERIES_RUNNABLE "threads-running"

/* Adds what was counted up to end_ns, since the last call. queued_ns is -1 if it is unknown. */
void timeline_add(struct pc_arena *arena, struct pc_timeline *timeline, int64_t end_ns,
                  const struct pc_result *interval, int64_t queued_ns);
