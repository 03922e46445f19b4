/* The result of several runs of one command. */
#pragma once

#include "libclient/results/result.h"

/* Turns the last run into the mean of all, with each count's standard deviation, and gives it. */
struct pc_result *pc_results_mean(struct pc_results runs);
