/* What a user may see of one sample in a ring. */
#pragma once

#include "daemon/counting/ring.h"
#include "proto/perf_abi.h"

struct sample {
	pid_t pid, tid;
	uint64_t weight;
	size_t depth; /* with a copy of the stack, the chain has only the sample's own address */
	uint64_t chain[PERF_MAX_STACK_DEPTH];

	uint64_t registers[PC_N_REGISTERS];
	const void *stack; /* in the record */
	size_t stack_size;
};

/* period is the sampler's fixed one, or 0. False if the record is too short for what it says. */
bool sample_parse(struct ring_record record, uint64_t period, bool has_copy, struct sample *ret);
