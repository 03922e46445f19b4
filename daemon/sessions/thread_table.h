/*
 * The threads that a session has counted, kept up to date from the kernel's records. It makes no
 * system calls. The first threads are the attached ones, in the order of their contexts. Each later
 * one has inherited the events of one of those contexts, and is a part of its totals.
 *
 * A thread's own part is known in two ways. Some events are reported at the thread's exit, on some
 * kernels. And all are copied, by counters on that thread alone, from a moment after its birth.
 */
#pragma once

#include <uthash.h>

#include "daemon/counting/thread_records.h"

struct thread {
	/* Saved, by thread_table_state.c. */
	pid_t pid, tid; /* at its birth */
	char name[16];  /* its latest */
	size_t context;
	uint64_t exit_ns;   /* 0 while it lives */
	uint64_t copied_ns; /* by when its own counters were open, or 0 */
	unsigned n_reports;
	bool ran_setuid;
	bool has_unlisted; /* of an attached one: the table lacks some tasks of its context */
	struct accum *reported, *copied; /* one for each event */

	/* Not saved. */
	size_t index;
	struct thread *next_in_context; /* from the attached one, in no order */
	pid_t current_tid;              /* an exec gives it its leader's */
	bool is_in_exec;
	uint64_t
		may_fork_until_ns; /* a task that it starts by then may lack the recording events */
	UT_hash_handle hh;
	struct accum accums[];
};

struct thread_table {
	size_t n_events, n_attached;
	uint64_t reported_events; /* bit i: event i of the open list */
	unsigned n_reports;       /* that each later thread gives, unless some are lost */
	size_t count, limit;
	struct thread **threads;
	struct thread *by_id;
	size_t n_later_alive; /* unlisted ones included */
	bool is_full;         /* a thread has found no room */
	bool is_cut_off;      /* it hears no more, though its counters count on */
	bool any_ran_setuid;
};

/* How the table stood just after a snapshot of its session's counters. */
struct thread_mark {
	uint64_t time_ns; /* of that snapshot */
	size_t n_threads;
	uint64_t lag_ns;       /* how long threads ran between that snapshot and this, in sum */
	struct accum copied[]; /* thread by thread, then event by event */
};

/* NULL without memory. */
struct thread_table *thread_table_new(size_t n_events, size_t n_attached);
void thread_table_free(struct thread_table *table);
PC_DEFINE_AUTO(struct thread_table *, thread_table_free)

/* Lowers the limit for rows of many counts, since a read takes time for each. */
void thread_table_limit_counts(struct thread_table *table, size_t counts_per_row);

/* The memory that it takes with that many threads, and with one mark. */
size_t thread_table_size(const struct thread_table *table, size_t n_threads);

/* The attached ones must come first. NULL without memory. */
struct thread *thread_table_add(struct thread_table *table, size_t context, pid_t pid, pid_t tid);

void thread_table_apply(struct thread_table *table, const struct thread_record *record);

/* For when records have been lost. */
void thread_table_doubt_all(struct thread_table *table);

/* If it exited while its counters were being opened, those may be on another task with its id. */
static inline bool thread_is_copied(const struct thread *thread)
{
	return thread->copied_ns && (!thread->exit_ns || thread->exit_ns >= thread->copied_ns);
}

/* For free(). NULL without memory. */
struct thread_mark *thread_table_mark(const struct thread_table *table);
size_t thread_mark_size(const struct thread_table *table, size_t n_threads);

Saved__ThreadTable *thread_table_save(struct obstack *arena, const struct thread_table *table,
                                      const struct thread_mark *baseline, bool may_yield);

/* NULL if it is not of these counters, or without memory. The caller frees the baseline too. */
struct thread_table *thread_table_restore(const Saved__ThreadTable *saved,
                                          const struct counters *counters,
                                          struct thread_mark **ret_baseline);
