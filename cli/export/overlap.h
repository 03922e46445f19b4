/*
 * A cgroup's counts include those of the cgroups beneath it. So where a watch counts both a job and
 * its steps, or a slice and its services, a sum over the watch would count some work twice.
 *
 * Each cgroup belongs to a workload: its job, or else its pod, its container or its unit. Sums
 * should take the outermost cgroups that hold only one workload. All the others overlap with those.
 */
#pragma once

#include "cli/export/families.h"
#include "libclient/support/arena.h"

/* Start from zero. */
struct overlaps {
	struct pc_arena arena;
	struct pc_map *by_name;
	struct PC_LIST(struct counted_cgroup *) cgroups;
};

void overlaps_note(struct overlaps *overlaps, const char *watch, const char *path,
                   const char *workload);

/* Adds a sample for each cgroup that sums should leave out. */
int overlaps_export(struct overlaps *overlaps, struct families *families);

static inline void overlaps_clear_at_exit(struct overlaps *overlaps)
{
	pc_arena_clear(&overlaps->arena);
}
