/*
 * perf's shorter names for the generic cache events: a cache, and then an operation, a result or
 * both, in either order. Loads and accesses are the defaults, so L1-dcache-misses is
 * L1-dcache-load-misses.
 *
 * They are tried after all other names. A preset or a vendor's event that is spelt alike, such as
 * dtlb-misses, therefore keeps its meaning.
 */
#pragma once

#include "daemon/events/event_code.h"

int cache_alias_resolve(const char *name, struct event_code *ret);
