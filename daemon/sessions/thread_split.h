/*
 * Splits a session's totals among its threads. Pure arithmetic.
 *
 * Each context's total is known. So is the whole part of a thread that was born in the interval and
 * has been reported, or whose own counters were open all through it. If that leaves one thread of
 * the context, the rest of the total is that thread's. If it leaves several, each keeps what is
 * known to be its own, with a reason, and the rest goes to a share that belongs to no thread.
 *
 * Where events took turns, the total's estimate is handed out in proportion to what each thread
 * would have counted at its own rate. So the shares add up in that case too.
 */
#pragma once

#include "daemon/sessions/thread_table.h"
#include "daemon/sessions/value.h"

/* Of one event's total. */
struct thread_part {
	struct accum accum;
	bool is_counted;    /* otherwise all that the thread counted is in the rest */
	const char *reason; /* why it is not just the thread's whole part, or NULL */
};

struct thread_share {
	const struct thread *thread; /* NULL for the rest */
	bool is_in_interval;         /* otherwise it has no row */
	struct thread_part *parts;   /* one for each event of the open list */
};

/*
 * The marks go with the interval's snapshots. Gives a share for each thread of the second, and then
 * that of the rest. Yields.
 */
struct thread_share *thread_split(struct obstack *arena, const struct thread_table *table,
                                  const struct interval *interval, const struct thread_mark *from,
                                  const struct thread_mark *to);
