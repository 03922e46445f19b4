/*
 * An adapter is in every process that a command starts, shells included. So it needs libc alone,
 * and loads the rest when it meets its first region. What it cannot load, it warns of once.
 *
 * Loading waits for the loader's lock, which a thread holds while it runs a library's constructor.
 * So the first call loads everything, and leaves nothing for the workers of that thread to load.
 */
#pragma once

#include <stdatomic.h>

#include "libclient/interpose/namer/namer.h"

/* They do nothing until pc_load_parts() has succeeded. For polls, see regions/poll.h. */
struct pc_region_calls {
	int (*_Atomic begin)(const char *name);
	int (*_Atomic end)(const char *name);
};

extern __attribute__((visibility("hidden"))) struct pc_region_calls pc_regions, pc_polls;

/* Loads libpcclient and the namer. Only a call that begins before any has ended uses the loader. */
void pc_load_parts(void);

/* pc_region_handle(), or else the name itself, which must therefore last. */
const char *pc_handle_for(const char *name);

/* From now on, pc_regions does nothing again. */
void pc_stop_regions(void);

/* NULL until it is loaded. */
extern __attribute__((visibility("hidden"))) pc_namer *_Atomic pc_loaded_namer;
