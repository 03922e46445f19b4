/*
 * What a profile has found: each distinct stack once, with its totals. A frame is a file and an
 * offset in it, so runs of one program share their stacks wherever they were loaded. Paths are
 * only text here. Nothing is ever removed or moved, so a client can read it a page at a time.
 *
 * The program chooses its paths and stacks, and could make them collide in a hash table. So they
 * are found through balanced trees.
 */
#pragma once

#include "daemon/sessions/quota.h"

enum {
	THREAD_NAME_SIZE = 16,
	STACK_TABLE_THREADS_MAX = 4096,
};

struct intern_key {
	const void *bytes;
	size_t size;
};

struct interned_file {
	struct intern_key key; /* the inode and the path */
	uint64_t number;       /* as frames have it: see PC_FILE_FIRST */
	uint64_t mapped_ns;    /* first, since 1970 */
	uint64_t inode;
	char path[];
};

struct interned_thread {
	uint64_t number; /* from 1; the threads past the limit share 0 */
	pid_t pid, tid;
	char name[THREAD_NAME_SIZE];
};

struct interned_stack {
	struct intern_key key; /* the words */
	uint64_t samples, weight;
	uint64_t words[]; /* the thread's number, then a file and an offset for each frame */
};

struct intern_table {
	size_t count;
	void **items;
	void *tree; /* for tsearch(), if the items have keys */
};

struct stack_table {
	struct charge charge;
	struct intern_table files, threads, stacks;

	uint64_t lost;      /* records, for want of room in a ring */
	uint64_t dropped;   /* records, for want of memory here */
	uint64_t throttled; /* times that the kernel paused sampling */
	uint64_t hidden;    /* processes that the kernel stopped sampling at their exec */
};

/* In a fiber, this yields. */
void stack_table_clear(struct stack_table *stack_table);

/* Zeroed memory on the owner's quota. NULL if there is no room. */
void *stack_table_alloc(struct stack_table *stack_table, size_t size);
void stack_table_free(struct stack_table *stack_table, void *memory, size_t size);

/* Gives the file's number, or PC_FILE_UNKNOWN without room. */
uint64_t stack_table_add_file(struct stack_table *stack_table, const char *path, uint64_t inode,
                              uint64_t mapped_ns);

/* NULL past the limit, or without room. */
struct interned_thread *stack_table_add_thread(struct stack_table *stack_table, pid_t pid,
                                               pid_t tid, const char name[THREAD_NAME_SIZE]);

/* Returns whether there was room. */
bool stack_table_add_sample(struct stack_table *stack_table, const uint64_t *words, size_t n_words,
                            uint64_t weight);
