/*
 * Work that may take long, written as straight code that yields to the loop now and then.
 *
 * A fiber has a thread only for the sake of its stack. Either the loop or one fiber runs, never two
 * at once, so nothing needs a lock. But across fiber_yield() anything else may happen.
 */
#pragma once

#include "proto/base.h"

/* Calls work, and then done from the loop's thread. Both may be over by the time this returns. */
void fiber_start(void (*work)(void *data), void (*done)(void *data), void *data);

/* Lets the loop run, if this is a fiber and it has had its turn. */
void fiber_yield(void);

/* From here to its end, this fiber does not yield. So what it has checked stays true. */
void fiber_stop_yielding(void);

/* For tests: every fiber_yield() in a fiber lets the loop run. Nothing in pcd calls this. */
void fibers_yield_always(void);

/*
 * Until this is called, work is done at once, with no thread. Call it inside the sandbox: a seccomp
 * filter does not reach the threads that exist already.
 */
void fibers_allow(void);

/* Runs each to its end, and makes later ones run at once. */
void fibers_finish(void);
