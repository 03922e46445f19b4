/* The stacks of one or more saved profiles, with functions in place of addresses. */
#pragma once

#include <jansson.h>

#include "proto/text.h"

struct stack {
	uint64_t samples, weight;
	size_t thread;     /* an index into threads */
	size_t depth;      /* at least 1 */
	size_t *functions; /* indexes into functions, outermost first */
};

struct stacks {
	json_t *summary;   /* event, unit, samples, total, lost, throttled and notes */
	json_t *functions; /* each with name and file */
	json_t *threads;   /* each with name, pid and tid */
	json_t *indexes;   /* of both of those, by their text */
	json_t *notes;     /* those of the summary, as keys */
	size_t count;
	struct stack *items;
};

struct stacks stacks_new(void);
void stacks_clear(struct stacks *stacks);

static inline void stacks_clear_at_exit(struct stacks *stacks)
{
	stacks_clear(stacks);
}

bool file_is_profile(const char *path);

/* Adds a file's stacks. All files must be of one event. */
int stacks_load(struct stacks *stacks, const char *path);

/* "name (tid)". */
struct phrase stacks_thread_title(const json_t *thread);

/* Makes each stack's thread its outermost function. */
int stacks_add_thread_frames(struct stacks *stacks);

/* Sorts by name, so that stacks with the same callers are neighbours. */
void stacks_sort(struct stacks *stacks);

const char *stacks_name_at(const struct stacks *stacks, const struct stack *stack, size_t level);
