/*
 * The samples that wait for their owner to unwind them: each has the registers and a copy of the
 * stack, which are only bytes here. By the time that a copy is taken, its process may have mapped
 * other code, or have gone. So each refers to the code that the process had at the time.
 */
#pragma once

#include "daemon/sampling/sample.h"
#include "daemon/sampling/thread_maps.h"

struct code_map {
	UT_hash_handle hh;
	uint64_t version; /* see sampled_process */
	size_t refcount;
	uint32_t number_in_reply; /* from 1, while one is being made */
	bool has_initial_maps;
	size_t n_ranges;
	struct code_range ranges[];
};

struct stack_copy {
	struct stack_copy *next;
	struct code_map *code;
	uint64_t thread, weight;
	uint64_t registers[PC_N_REGISTERS];
	size_t size;
	uint8_t bytes[];
};

struct stack_copies {
	struct charge charge;
	struct stack_copy *oldest, *newest;
	uint64_t n_added, n_given, n_dropped;
	struct code_map *code_maps;
};

/* Takes the thread's number in the stack table. Returns whether there was room. */
bool stack_copies_add(struct stack_copies *copies, const struct sampled_process *process,
                      uint64_t thread, const struct sample *sample);

/* Drops the oldest, until that many have been dropped in all. In a fiber, this yields. */
void stack_copies_drop(struct stack_copies *copies, uint64_t n_taken);
