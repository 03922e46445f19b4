/*
 * During a pause, no group on a CPU or a cgroup has a counter of a core or an uncore unit, and
 * nothing probes for free ones. Software events, energy and the groups of threads go on.
 */
#pragma once

#include "daemon/counting/pause_state.h"

/* Takes effect at once. Does nothing if that is the state already. */
void mux_pause_set(bool is_paused);

/* The one observer is called with true just before a pause begins, and with false after it ends. */
void mux_observe_pause(void (*callback)(bool is_paused));
