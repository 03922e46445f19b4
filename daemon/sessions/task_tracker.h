/*
 * Follows each thread of a process and of its descendants. A thread has a tracking event that wakes
 * the daemon when it starts another, execs or exits, so a new one is found a moment after its
 * birth.
 */
#pragma once

#include "daemon/counting/target.h"
#include "daemon/opener/request.h"
#include "daemon/sessions/quota.h"

struct task_tracker_setup {
	const struct client *client; /* pays, and must outlive it */
	pid_t root;
	bool has_children; /* otherwise only the root's own threads are followed */

	/* Neither may free the tracker. An exec ends a thread, which is then found anew. */
	void (*on_thread)(void *data, struct target_task thread); /* for each, at least once */
	void (*on_end)(void *data, pid_t tid);
	void *data;
};

struct task_tracker;

/* The callbacks come from the loop. NULL without memory. */
struct task_tracker *task_tracker_new(struct task_tracker_setup setup);
void task_tracker_free(struct task_tracker *tracker);

/* Has on_thread called again for each thread of this process. */
void task_tracker_revisit(struct task_tracker *tracker, pid_t process);

/* Calls on_end now if it is due for this thread. */
void task_tracker_catch_up(struct task_tracker *tracker, pid_t tid);
