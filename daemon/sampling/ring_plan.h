/*
 * How large a profile's rings are, and how much of the stack a sample copies.
 *
 * Every ring holds 100 ms of call chains. A copy of the stack takes its full size in a ring,
 * however short the stack is, so rings for those are 32 times as large if there is memory to spare.
 * On a large node there is not. The rings then shrink, and past some point the copies do too.
 */
#pragma once

#include "proto/base.h"

enum {
	LEAST_USUAL_STACK_SIZE = 8192, /* as perf copies */
};

struct ring_needs {
	unsigned rate;
	bool copies_stacks;
	uint32_t stack_size; /* or 0 to have one chosen */
	size_t n_expected;   /* CPUs on which the program is expected to run */
	size_t n_other;
	uint64_t spare; /* bytes that the rings may take beyond those for call chains */
	uint64_t share; /* they grow no further than this in all, so that the last rank too can
	                   start */
};

struct ring_plan {
	uint32_t stack_size;              /* 0 for call chains */
	size_t sample_size;               /* at most */
	size_t expected_size, other_size; /* of one ring, with its first page */
	uint64_t extra;                   /* what they take of the spare bytes */
};

struct ring_plan ring_plan_make(struct ring_needs needs);
