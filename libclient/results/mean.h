/* The result of several runs of one command. */
#pragma once

#include "libclient/results/result.h"

/*
 * The mean of the runs, which share an arena, with standard deviations. It lists no threads, since
 * those of one run are not those of the next. Check the arena before using it.
 */
struct pc_result *pc_results_mean(struct pc_results runs);
