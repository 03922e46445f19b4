/* The figure that perf works out beside a count, such as instructions per cycle. */
#pragma once

#include "libclient/results/result.h"

struct perf_ratio {
	struct pc_amount value; /* no amount if the count has none */
	const char *unit;       /* in perf's words */
	int decimals;
};

struct perf_ratio perf_ratio_of(const struct pc_count *count, struct pc_counts all,
                                int64_t elapsed_ns);

/* Gives the result a formula for the CPUs utilized, and for each ratio of two of its counts. */
void perf_ratios_add(struct pc_result *result);
