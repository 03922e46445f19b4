/*
 * Counting a process tree thread by thread, instead of the groups that it inherits.
 *
 * An inherited group cannot be paused on one thread alone. So where a thread's own counters leave
 * it no room, it is paused on all. Those threads' counters then count for it, and every other
 * thread gets groups of its own as it is found. What they count is added to the paused groups. The
 * time that none of them saw, such as a thread's first moment, is estimated like any missed time.
 */
#pragma once

#include "daemon/counting/counters.h"

/* Counters that are open on one thread, or on all the threads of a process. */
struct task_counters {
	const struct client *client;
	const struct open_list *open_list;
	struct counters *counters;
	pid_t process;
	pid_t tid;         /* 0 for all */
	bool has_children; /* they also follow the process's children */
};

/* Whether the second has each event of the first's hardware groups. */
bool substitutes_can_use(const struct task_counters *inherited, const struct task_counters *other);

struct substitutes;

/*
 * Pauses the hardware groups, which must be in one context, until they are freed. The argument must
 * outlive them. NULL without memory.
 */
struct substitutes *substitutes_new(const struct task_counters *inherited);
void substitutes_free(struct substitutes *substitutes);

/* Counts with another's counters until they are given back. That returns whether any are left. */
void substitutes_borrow(struct substitutes *substitutes, const struct task_counters *other);
bool substitutes_give_back(struct substitutes *substitutes, const struct task_counters *other);

/* Adds what they have counted since the last time to the paused groups. */
void substitutes_read(struct substitutes *substitutes);
