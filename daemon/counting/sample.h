/* From the kernel's raw numbers to an estimate. Pure arithmetic. */
#pragma once

#include "proto/base.h"

/* One event in one place. Enabled is the time it was wanted, running the time it had a counter. */
struct sample {
	uint64_t value;
	uint64_t enabled_ns;
	uint64_t running_ns;
};

/* Collects one event's progress over several places. Start from zero. */
struct tally {
	uint64_t counted;
	double filled_in; /* what scaling adds to it */
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint64_t starved_ns; /* enabled, in places where it never ran */
};

void tally_add(struct tally *tally, const struct sample *from, const struct sample *to);

/* 1 for a target that never ran, since nothing was missed. */
double tally_coverage(const struct tally *tally);
bool tally_is_exact(const struct tally *tally);

/* Meaningless when the coverage is 0. */
uint64_t tally_value(const struct tally *tally);
