/*
 * Work that may take long, written as straight code that yields to the loop now and then.
 *
 * A fiber is a coroutine on the loop's thread, and costs a few microseconds to start. Either the
 * loop or one fiber runs, never two at once. But across fiber_yield() anything else may happen.
 */
#pragma once

#include "proto/base.h"

/* Calls work, and then done from the loop. Both may be over by the time this returns. */
void fiber_start(void (*work)(void *data), void (*done)(void *data), void *data);

/* That of the running fiber, which no other has had. The loop's is 0. */
uint64_t fiber_id(void);

/* Each fiber has these for itself, as the loop does. They begin at zero. */
struct fiber_locals {
	uint64_t presets_as_of_ns; /* see events/preset_files.h */
};

struct fiber_locals *fiber_locals(void);

/* Lets the loop run, if this is a fiber and it has had its turn. Returns whether it did. */
bool fiber_yield(void);

/* A clock that stands still while the running fiber yields. */
uint64_t fiber_clock_ns(void);

/* Fibers get it in the order in which they ask. Start from zero. */
struct fiber_mutex {
	uint64_t next_ticket, served_ticket;
};

/* Yields until it has it. False if it would have to, and the caller is no fiber. */
bool fiber_mutex_lock(struct fiber_mutex *mutex);

/* The loop may do this for a fiber that has finished. */
void fiber_mutex_unlock(struct fiber_mutex *mutex);

static inline bool fiber_mutex_is_locked(const struct fiber_mutex *mutex)
{
	return mutex->next_ticket != mutex->served_ticket;
}

/* From here to its end, this fiber does not yield. So what it has checked stays true. */
void fiber_stop_yielding(void);

/* For tests: every fiber_yield() in a fiber lets the loop run. Nothing in pcd calls this. */
void fibers_yield_always(void);

/* Until this is called, work is done at once, as it must be while the daemon starts. */
void fibers_allow(void);

/* Runs each to its end, and makes later ones run at once. */
void fibers_finish(void);
