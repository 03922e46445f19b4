/*
 * The threads that some events count: one thread, or if the events are inherited, its process and
 * what that starts later. Events compete for counters only if their scopes share a thread.
 *
 * The kernel does not say who has inherited what, so this goes by /proc. It can take a child of
 * another thread for an heir, and it misses an orphan.
 */
#pragma once

#include "daemon/counting/procfs.h"

/* Start from zero, and fill in the tid. */
struct thread_scope {
	pid_t tid;
	bool is_inherited;
	struct pid_list earlier_children; /* which have inherited nothing */
	struct pid_list lineage; /* its process, and then any ancestors that were asked for */
};

/* Call it as the first inherited event is opened. */
void thread_scope_inherit(struct thread_scope *scope);

/* It is needed only for comparing with older scopes, since no later one can reach down to this. */
void thread_scope_find_ancestors(struct thread_scope *scope);

/* It looks up their processes, unless those are known. */
bool thread_scopes_overlap(struct thread_scope *a, struct thread_scope *b);

void thread_scope_clear(struct thread_scope *scope);
