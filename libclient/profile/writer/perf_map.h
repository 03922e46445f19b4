/* The names that a JIT compiler gives its code, in lines "START SIZE NAME" of /tmp/perf-PID.map. */
#pragma once

#include <sys/types.h>

#include "libclient/profile/writer/ranges.h"
#include "proto/text.h"

/* Start from zero. */
struct pc_perf_map {
	char *text;
	struct pc_ranges functions; /* by address; a later line overrides an earlier one */
	struct phrase problem;      /* why there are none, or empty */
};

/*
 * A map that was last written before the process began is that of an earlier one with its pid. For
 * a process that has ended, began_ns (since 1970) stands in. Returns 0 or -ENOMEM.
 */
int pc_perf_map_load(struct pc_perf_map *map, pid_t pid, uint64_t began_ns);
void pc_perf_map_clear(struct pc_perf_map *map);
