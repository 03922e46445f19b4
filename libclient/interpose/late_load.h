/*
 * An adapter is in every process that a command starts, shells included. So it needs libc alone,
 * and loads the rest when it meets its first region. What it cannot load, it warns of once.
 *
 * None of this takes a lock: a thread that runs a library's constructor holds the loader's.
 */
#pragma once

#include <stdatomic.h>

#include "libclient/interpose/namer/namer.h"

/* They do nothing until pc_load_regions() has succeeded. For polls, see regions/poll.h. */
struct pc_region_calls {
	int (*_Atomic begin)(const char *name);
	int (*_Atomic end)(const char *name);
};

extern __attribute__((visibility("hidden"))) struct pc_region_calls pc_regions, pc_polls;

void pc_load_regions(void);

/* NULL if it cannot be loaded. */
pc_namer *pc_load_namer(void);
