/* The part of a summary that compares threads and ranks. */
#pragma once

#include "cli/analysis/summary.h"

/* Above this share of queueing, wall times say more of the scheduler than of the program. */
#define LITTLE_QUEUEING 0.15

/* Sets the serial time, the MPI time and the imbalances, after the rest of the summary. */
void parallelism_sum_up(struct summary *summary, struct pc_arena *scratch);
