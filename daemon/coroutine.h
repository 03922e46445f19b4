/*
 * A function with a stack of its own, which can stop halfway and be resumed. They do not nest.
 *
 * pcd must run without shadow stacks, as it does unless GLIBC_TUNABLES asks for them. libc would
 * map one for each coroutine and never free it, so the server's filter does not allow that.
 */
#pragma once

struct coroutine;

/* It begins at its first resume. NULL without memory. */
struct coroutine *coroutine_new(void (*function)(void));

/* For one whose function has returned. */
void coroutine_free(struct coroutine *coroutine);

/* Runs it until it suspends itself, or its function returns. */
void coroutine_resume(struct coroutine *coroutine);

/* From inside one: goes back to whoever resumed it. */
void coroutine_suspend(void);
