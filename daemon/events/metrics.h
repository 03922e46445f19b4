/* Metrics: each is the ratio of two events, which are counted as one group. */
#pragma once

#include "proto/base.h"

struct metric {
	const char *name;
	const char *metric_group; /* the name that asks for it and its relatives */
	const char *numerator;
	const char *denominator;
	double scale;
	const char *unit;
	const char *description;
	bool is_fallback; /* a metric group takes it only if the others cannot be counted */
};

/* Ends with one that has no name. */
extern const struct metric metrics[];

/* Its formula and what it means, in one line. */
void metric_explain(const struct metric *metric, char *text, size_t size);
