/* The code that a process has before its profile starts, of which the kernel makes no record. */
#pragma once

#include <sys/types.h>

#include "proto/base.h"

struct pc_mapping {
	uint64_t start, end, offset, inode;
	char *path;
};

struct pc_initial_maps {
	uint64_t read_ns; /* since 1970 */
	size_t count;
	struct pc_mapping *mappings; /* in the order of their addresses */
};

/*
 * Replaces what it held, unless the process's map cannot be read. Only a lack of memory is a
 * failure.
 */
int pc_initial_maps_read(struct pc_initial_maps *maps, pid_t pid);
void pc_initial_maps_clear(struct pc_initial_maps *maps);

static inline void pc_initial_maps_clear_at_exit(struct pc_initial_maps *maps)
{
	pc_initial_maps_clear(maps);
}

/* NULL if there was no code at that address. */
const struct pc_mapping *pc_initial_maps_find(const struct pc_initial_maps *maps, uint64_t address);
