/* The threads and processes of a profile that are alive, and where each process has its code. */
#pragma once

#include <uthash.h>

#include "daemon/sampling/ledger.h"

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
	bool has_earlier_memory; /* it is the target or a fork of it, and has not called exec */
	size_t n_ranges, room;
	struct code_range *ranges; /* sorted and disjoint */
};

struct sampled_thread {
	UT_hash_handle hh;
	pid_t tid;
	struct sampled_process *process;
	char name[THREAD_NAME_SIZE];
	struct noted_thread *noted; /* NULL before its first sample */
	unsigned pass;              /* whose events it is sampled by: see samplers.h */
	bool has_just_execed;
};

struct census {
	struct ledger *ledger; /* pays for it */
	struct sampled_process *processes;
	struct sampled_thread *threads;
	bool lacks_threads; /* there was no room to enter one */
};

void census_clear(struct census *census);

/* Leaves out the anchor. */
size_t census_count_threads(const struct census *census);

/* Finds a thread or enters it. NULL without room. */
struct sampled_thread *census_thread(struct census *census, pid_t pid, pid_t tid);
void census_remove(struct census *census, struct sampled_thread *thread);

/* Replaces all of a process's code with its parent's, or with none. False without room. */
bool census_inherit(struct census *census, struct sampled_process *process,
                    const struct sampled_process *parent);

/*
 * The kernel does not report an munmap(), so a new range replaces whatever it covers. Without room
 * this returns false, and some code is unknown afterwards, but none is taken for another file's.
 */
bool census_map(struct census *census, struct sampled_process *process, struct code_range range);

/* NULL if the address is in no code. */
const struct code_range *process_code_at(const struct sampled_process *process, uint64_t address);
