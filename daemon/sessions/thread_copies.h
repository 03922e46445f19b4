/*
 * A second copy of a session's events on each single thread. The inherited events give only the sum
 * of all their tasks, so nothing else can tell what one thread has counted while it lives.
 *
 * Copies of hardware events take counters. Where both sets do not fit at once, they turn exact
 * totals into estimates. A running process has often started all of its threads, so it then gets
 * copies only in the contexts that come to have later ones.
 */
#pragma once

#include "daemon/sessions/quota.h"
#include "daemon/sessions/thread_table.h"

struct thread_copies;

/* Opens those of the attached threads, if they need any yet. Yields. NULL without memory. */
struct thread_copies *thread_copies_new(const struct counted_tasks *tasks,
                                        struct thread_table *table, struct evictor evictor);

/* In a fiber, this yields. */
void thread_copies_free(struct thread_copies *copies);

/* Opens those of new threads, and closes those of exited ones. False if it ran out of time. */
bool thread_copies_update(struct thread_copies *copies, struct thread_table *table,
                          uint64_t deadline_ns);

struct charge *thread_copies_charge(struct thread_copies *copies);

/* Reads a thread's into its row of the table. Returns whether it has any open. */
bool thread_copies_read(const struct thread_copies *copies, struct thread *thread);
