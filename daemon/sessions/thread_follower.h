/*
 * What a session that was started per thread has besides its counters. It keeps a thread table up
 * to date, from the kernel's records and from counters on each thread. It only looks on: the totals
 * are those of the inherited events, whatever it misses. thread_split.h makes rows of the two.
 */
#pragma once

#include "daemon/sessions/thread_copies.h"

enum {
	THREAD_FOLLOWER_CHARGES = 3,
};

struct thread_follower {
	struct thread_table *table;
	struct thread_mark *baseline; /* goes with the session's */
	struct charge charge;         /* for those two */
	struct following *following;  /* NULL once it has stopped */
};

/*
 * For counters that have just been attached, and rows of that many counts. Yields. NULL if a quota
 * or the kernel has no room. The evictor is called from here, and later straight from the loop.
 */
struct thread_follower *thread_follower_new(const struct counted_tasks *tasks, size_t n_counts,
                                            struct evictor evictor);
void thread_follower_free(struct thread_follower *follower);

/* Keeps what it knows, and closes the kernel's events. Accepts NULL. In a fiber, it yields. */
void thread_follower_stop(struct thread_follower *follower);

/* Lists those that it has, and returns how many. Accepts NULL. */
size_t thread_follower_charges(struct thread_follower *follower,
                               struct charge *charges[THREAD_FOLLOWER_CHARGES]);

/* Call just after taking the snapshot. Yields. For free(). NULL without memory. */
struct thread_mark *thread_follower_mark(struct thread_follower *follower,
                                         struct counters *counters, const struct snapshot *now);

/* Just after a mark, it reads nothing again, and yields. */
Saved__ThreadTable *thread_follower_save(struct obstack *arena, struct thread_follower *follower,
                                         bool follows_mark);

/* It comes back stopped. NULL if nothing was saved of these counters, or without memory. */
struct thread_follower *thread_follower_restore(const Saved__ThreadTable *saved,
                                                const struct counters *counters,
                                                struct account *account);
