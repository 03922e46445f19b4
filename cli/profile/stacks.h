/* The stacks of one or more saved profiles, with functions in place of addresses. */
#pragma once

#include "libclient/profile/id_table.h"
#include "libclient/results/analysis.h"
#include "proto/text.h"

#define UNKNOWN_CODE "[unknown]"

/*
 * Frames and threads are keys of tables, so they have no padding, and their texts come from
 * stacks_intern(), which gives equal texts one address.
 */
struct function {
	const char *name;
	const char *file; /* the program or library that has its code */
};

/* A place in a function. */
struct frame {
	struct function function;
	const char *source;  /* empty if the line is not known */
	int64_t line;        /* or 0 */
	uint64_t is_inlined; /* into its caller in the stack */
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
	size_t thread;  /* an id in threads */
	size_t depth;   /* at least 1 */
	size_t *frames; /* ids in frames, outermost first */
};

/* Start from zero. */
struct stacks {
	const char *wanted_type; /* the sample type to read, or NULL for each file's default */

	const char *event;
	const char *unit; /* of weights: "ns", "B", "" for a count, or another tool's own word */
	bool is_of_other_tool;   /* so the mode, the losses and the throttling are not known */
	bool lacks_sample_count; /* as a profile of the heap does */
	bool has_analysis;       /* among the files, whose frames have no lines */
	int64_t started_ns;      /* the date of the earliest, or 0 */
	uint64_t samples, weight, lost, throttled;
	uint64_t cut; /* samples whose stacks were cut short */

	struct pc_id_table texts;
	struct pc_id_table frames;       /* of struct frame */
	struct pc_id_table threads;      /* of struct sampled_thread */
	struct pc_id_table origins;      /* of struct profile_origin */
	struct pc_id_table notes;        /* of pointers into texts */
	struct pc_id_table sample_types; /* the same: all that the files have */

	size_t count, capacity;
	struct stack *items;
};

void stacks_clear(struct stacks *stacks);

static inline void stacks_clear_at_exit(struct stacks *stacks)
{
	stacks_clear(stacks);
}

/* A copy in which bytes that are not UTF-8 have become \xNN. NULL if memory has run out. */
const char *stacks_intern(struct stacks *stacks, const char *text);

/* Fails if an earlier file had another. */
int stacks_set_event(struct stacks *stacks, const char *path, const char *event, const char *unit);

/* Sums must stay within the range of pprof's own numbers, which are signed. */
bool stacks_can_add(const struct stacks *stacks, const struct stack *stack);

/* The stack gets a copy of the ids as its frames. They are given innermost first. */
int stacks_add(struct stacks *stacks, struct stack stack, const size_t *ids);

/* Its texts are from stacks_intern(), and this fails if one is NULL. */
int stacks_add_frame(struct stacks *stacks, struct frame frame, size_t *ret_id);

/* Each of these copies the texts, and adds nothing if an equal item is there already. */
int stacks_add_function(struct stacks *stacks, struct function function, bool is_inlined,
                        size_t *ret_frame);
int stacks_add_thread(struct stacks *stacks, struct sampled_thread thread, size_t *ret_id);
int stacks_add_note(struct stacks *stacks, const char *note);
int stacks_add_sample_type(struct stacks *stacks, const char *name);
int stacks_add_origin(struct stacks *stacks, struct profile_origin origin,
                      const struct profile_origin **ret);

/* What all of the profiles agree on. */
struct profile_origin stacks_common_origin(const struct stacks *stacks);

const struct frame *stacks_frame(const struct stacks *stacks, size_t id);
const struct sampled_thread *stacks_thread(const struct stacks *stacks, size_t id);
const char *stacks_note(const struct stacks *stacks, size_t id);
const char *stacks_sample_type(const struct stacks *stacks, size_t id);
const struct frame *stacks_frame_at(const struct stacks *stacks, const struct stack *stack,
                                    size_t level);
const char *stacks_name_at(const struct stacks *stacks, const struct stack *stack, size_t level);

/* Whether this stands for the callers that a stack lacks. */
bool function_is_cut_mark(const char *name);

/* Its texts are empty where nothing is known. */
struct profile_origin stacks_thread_origin(const struct sampled_thread *thread);

/* "name (tid)", and then its rank and host if those are not common to all. */
struct phrase stacks_thread_title(const struct sampled_thread *thread,
                                  const struct profile_origin *common);

/* Makes each stack's thread its outermost function. */
int stacks_add_thread_frames(struct stacks *stacks);

/* Sorts by name, so that stacks with the same callers are neighbours. */
void stacks_sort(struct stacks *stacks);
