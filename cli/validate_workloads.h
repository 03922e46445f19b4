/* Work of known size, for "pcctl validate". It is assembly, which no compiler may improve on. */
#pragma once

#include "proto/base.h"

struct workload {
	const char *event;
	const char *work;
	uint64_t rounds;
	double per_round;   /* the events that one round should cause */
	double least, most; /* what passes, as a share of the expected count */
	bool needs_memory;
	void (*run)(uint64_t rounds, char *memory, size_t size);
};

/* Ends with one that has no event. */
extern const struct workload workloads[];

/* A power of two that is well beyond the last-level cache. */
size_t workloads_memory_size(void);
