/*
 * An event that is to overflow gets a sampling event of its own from the daemon, beside the one
 * that counts it. That stops at each overflow, sends its thread a signal, and goes on once the
 * program's handler has returned. So the handler's own work brings no further overflow of it.
 */
#pragma once

#include <signal.h>

#include "libclient/papi/eventset.h"
#include "libclient/papi/histogram.h"

#define OVERFLOW_SIGNAL (SIGRTMIN + 2) /* as in PAPI */

/*
 * For the set's event with that index. On success it takes the histogram. Only where that is NULL
 * is the set's handler called.
 */
int overflow_add(struct eventset *set, size_t index, int threshold, struct histogram **histogram);

/* Accepts NULL. */
void overflow_free(struct overflow *overflow);

/* For the calling thread, as a set starts. The first may ask the daemon, and the second never does.
 */
int overflows_open(struct eventset *set);
void overflows_start(struct eventset *set, int handle);

/* They stay open, so that many short runs add up to an overflow. */
void overflows_stop(struct eventset *set);

/* PAPI_OVERFLOWING and PAPI_PROFILING. */
int overflows_state(const struct eventset *set);
