/* Means and standard deviations of the values of several runs. */
#pragma once

#include "libclient/results/metric.h"

/* Start from zero. */
struct pc_moments {
	double count, mean, squares;
};

void pc_moments_add(struct pc_moments *moments, double value);

/* No amount for fewer than two values. */
struct pc_amount pc_moments_stddev(struct pc_moments moments);

/* For how often something happened. It is 0 only if that never did. */
int64_t pc_mean_of_tally(int64_t sum, size_t n_runs);

/* Each share is one run's. Those of the n_runs that have none count as zero. */
struct pc_counts pc_counts_mean(struct pc_arena *arena, struct pc_shares runs, size_t n_runs);

/* Gives each metric a deviation, if it has a value in all of the shares. */
void pc_metrics_set_stddev(struct pc_metrics metrics, struct pc_shares runs);
