/*
 * The soak's calls of the library. Each function measures a body in one way, and writes to the
 * ledger what the value has to be.
 *
 * A thread can be cancelled only during those calls, where it must not happen, and in
 * allow_cancellation().
 */
#pragma once

#include <pcclient.h>
#include <stdbool.h>

typedef void body_function(void);

/* With no name, it gets either one of its own, or one that other calls share. */
void measure_region(const char *name, body_function *body);
void measure_phase(const char *name, body_function *body);

/* The same, but the end is left to an enclosing region, if there is one. */
void measure_region_without_end(body_function *body);

/* Short regions, until a signal handler jumps out of them. */
void measure_until_jump(void);

/* Returns whether its last value was exact. */
bool measure_set(enum pc_scope scope, body_function *body);

/* Gives the action a running set of this thread's, or NULL if none could be opened. */
void measure_lent_set(void (*action)(struct pc_set *set));

void measure_session(body_function *body);

/* The body may lend the session to one other thread at a time, for read_lent_session(). */
void measure_lent_session(void (*body)(struct pc_session *session));
void read_lent_session(struct pc_session *session);

void allow_cancellation(void);

/* For a thread that is ending, perhaps because it was cancelled. */
void measure_leave_thread(void);

/* A forked child has no region open. */
void measure_start_process(void);
