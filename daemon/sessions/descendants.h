/*
 * Follows each thread of a process and of its descendants. A thread has a sentinel that wakes the
 * daemon when it starts another, execs or exits, so a new one is found a moment after its birth.
 */
#pragma once

#include "daemon/counting/target.h"
#include "daemon/opener/request.h"
#include "daemon/sessions/quota.h"

struct descendants_setup {
	const struct client *client; /* pays, and must outlive them */
	pid_t root;
	bool has_children; /* otherwise only the root's own threads are followed */

	/* Neither may free the descendants. An exec ends a thread, which is then found anew. */
	void (*on_thread)(void *data, struct target_task thread); /* for each, at least once */
	void (*on_end)(void *data, pid_t tid);
	void *data;
};

struct descendants;

/* The callbacks come from the loop. NULL without memory. */
struct descendants *descendants_new(struct descendants_setup setup);
void descendants_free(struct descendants *descendants);

/* Has on_thread called again for each thread of this process. */
void descendants_revisit(struct descendants *descendants, pid_t process);

/* Calls on_end now if it is due for this thread. */
void descendants_catch_up(struct descendants *descendants, pid_t tid);
