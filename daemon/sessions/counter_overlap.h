/*
 * Keeps "pcctl stat" and a program's own regions and phases from crowding each other out.
 *
 * Both often count the same events on the same thread, and the PMU may have room for only one copy.
 * The narrower one then keeps the counters and stays exact, and the wider one counts through it:
 * see substitute_counters.h. That happens only within one uid, since a thread can tamper with the
 * descriptors that it holds.
 */
#pragma once

#include "daemon/sessions/substitute_counters.h"

/* Start from zero, and fill in the first three. */
struct overlap {
	struct task_counters counted;
	bool may_give_way; /* they are on a process, and follow nothing but what it started since */
	bool may_serve;    /* they are a program's own, and stay enabled */

	struct substitutes *substitutes;
	bool has_entered;
	struct overlap *prev, *next;
};

/* Ignores counters with no hardware event. */
void overlap_enter(struct overlap *overlap);

/* Call before the counters are closed. Accepts one that is not entered. */
void overlap_leave(struct overlap *overlap);

/* Call when monitoring has grown or a sampler has come, since two copies may no longer fit. */
void overlaps_review(void);

/* Call before the counters are read. */
void overlap_catch_up(struct overlap *overlap);
