/*
 * Regions for calls such as MPI_Test, which a program may make millions of times. Where reading the
 * counters takes system calls, only the first calls do so, and the counts are then partial. Calls
 * and wall time stay exact. These are exported for the MPI adapter, as papi_private.h describes.
 */
#pragma once

#pragma GCC visibility push(default)

int pc_poll_begin(const char *name);
int pc_poll_end(const char *name);

#pragma GCC visibility pop
