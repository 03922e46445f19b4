/* The threads and processes of a profile that are alive, and where each process has its code. */
#pragma once

#include <uthash.h>

#include "daemon/sampling/stack_table.h"

enum {
	/* A mapping or a fork may move them all. By default, the kernel allows about as many. */
	CODE_RANGES_MAX = 65536,
	/* No real thread has this id, so it keeps a process known whichever of them exit. */
	ANCHOR_TID = 0,
};

struct code_range {
	uint64_t start, end;
	uint64_t file, offset; /* of its start */
};

struct sampled_process {
	UT_hash_handle hh;
	pid_t pid;
	size_t refcount;
	bool has_initial_maps; /* it is the target or a fork of it, and has not called exec */
	uint64_t version; /* of its ranges: processes with the same number have the same ranges */
	size_t n_ranges, room;
	struct code_range *ranges; /* sorted and disjoint */
};

struct sampled_thread {
	UT_hash_handle hh;
	pid_t tid;
	struct sampled_process *process;
	char name[THREAD_NAME_SIZE];
	struct interned_thread *interned; /* NULL before its first sample */
	unsigned pass;                    /* whose events it is sampled by: see samplers.h */
	bool has_just_execed;
};

struct thread_maps {
	struct stack_table *stack_table; /* pays for it */
	struct sampled_process *processes;
	struct sampled_thread *threads;
	uint64_t last_version;
	bool lacks_threads; /* there was no room to enter one */
};

void thread_maps_clear(struct thread_maps *maps);

/* Leaves out the anchor. */
size_t thread_maps_count_threads(const struct thread_maps *maps);

/* Finds a thread or enters it. NULL without room. */
struct sampled_thread *thread_maps_find_or_add(struct thread_maps *maps, pid_t pid, pid_t tid);
void thread_maps_remove(struct thread_maps *maps, struct sampled_thread *thread);

/* Replaces all of a process's code with its parent's, or with none. False without room. */
bool thread_maps_inherit(struct thread_maps *maps, struct sampled_process *process,
                         const struct sampled_process *parent);

/*
 * The kernel does not report an munmap(), so a new range replaces whatever it covers. Without room
 * this returns false, and some code is unknown afterwards, but none is taken for another file's.
 */
bool thread_maps_add_range(struct thread_maps *maps, struct sampled_process *process,
                           struct code_range range);

/* NULL if the address is in no code. */
const struct code_range *process_code_at(const struct sampled_process *process, uint64_t address);
