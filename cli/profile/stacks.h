/* The stacks of one or more saved profiles, with functions in place of addresses. */
#pragma once

#include "libclient/profile/id_table.h"
#include "proto/text.h"

/*
 * Functions and threads are keys of tables, so they have no padding, and their texts come from
 * stacks_intern(), which gives equal texts one address.
 */
struct function {
	const char *name, *file;
};

/* What a profile says of where it was taken. */
struct profile_origin {
	const char *host, *job;
	int64_t rank; /* or -1 */
};

struct sampled_thread {
	const char *name;
	int64_t pid, tid;                    /* or NO_THREAD_ID */
	const struct profile_origin *origin; /* from stacks_add_origin(), or NULL */
};

#define NO_THREAD_ID INT64_MIN

struct stack {
	uint64_t samples, weight;
	size_t thread;     /* an id in threads */
	size_t depth;      /* at least 1 */
	size_t *functions; /* ids in functions, outermost first */
};

/* Start from zero. */
struct stacks {
	const char *event;
	bool is_clock; /* weights are nanoseconds */
	uint64_t samples, weight, lost, throttled;
	uint64_t cut; /* samples whose stacks were cut short */

	struct pc_id_table texts;
	struct pc_id_table functions; /* of struct function */
	struct pc_id_table threads;   /* of struct sampled_thread */
	struct pc_id_table origins;   /* of struct profile_origin */
	struct pc_id_table notes;     /* of pointers into texts */

	size_t count;
	struct stack *items;
};

void stacks_clear(struct stacks *stacks);

static inline void stacks_clear_at_exit(struct stacks *stacks)
{
	stacks_clear(stacks);
}

/* A copy in which bytes that are not UTF-8 have become \xNN. NULL if memory has run out. */
const char *stacks_intern(struct stacks *stacks, const char *text);

/* Each of these copies the texts, and adds nothing if an equal item is there already. */
int stacks_add_function(struct stacks *stacks, struct function function, size_t *ret_id);
int stacks_add_thread(struct stacks *stacks, struct sampled_thread thread, size_t *ret_id);
int stacks_add_note(struct stacks *stacks, const char *note);
int stacks_add_origin(struct stacks *stacks, struct profile_origin origin,
                      const struct profile_origin **ret);

/* What all of the profiles agree on. */
struct profile_origin stacks_common_origin(const struct stacks *stacks);

const struct function *stacks_function(const struct stacks *stacks, size_t id);
const struct sampled_thread *stacks_thread(const struct stacks *stacks, size_t id);
const char *stacks_note(const struct stacks *stacks, size_t id);
const char *stacks_name_at(const struct stacks *stacks, const struct stack *stack, size_t level);

/* Its texts are empty where nothing is known. */
struct profile_origin stacks_thread_origin(const struct sampled_thread *thread);

/* "name (tid)", and then its rank and host if those are not common to all. */
struct phrase stacks_thread_title(const struct sampled_thread *thread,
                                  const struct profile_origin *common);

/* Makes each stack's thread its outermost function. */
int stacks_add_thread_frames(struct stacks *stacks);

/* Sorts by name, so that stacks with the same callers are neighbours. */
void stacks_sort(struct stacks *stacks);
