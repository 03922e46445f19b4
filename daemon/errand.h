/*
 * Work that may take long, written as straight code that pauses now and then for the loop.
 *
 * An errand has a thread only for the sake of its stack. Either the loop or one errand runs, never
 * two at once, so nothing needs a lock. But across errand_pause() anything else may happen.
 */
#pragma once

#include "proto/base.h"

/* Calls work, and then done from the loop's thread. Both may be over by the time this returns. */
void errand_start(void (*work)(void *data), void (*done)(void *data), void *data);

/* Whether this is an errand that has had its turn. */
bool errand_is_due(void);

/* Lets the loop run, if this errand is due. */
void errand_pause(void);

/* Runs each to its end, and makes later ones run at once. */
void errands_finish(void);
