/* The code that a process has before its profile starts, of which the kernel makes no record. */
#pragma once

#include <sys/types.h>

#include "proto/base.h"

struct pc_mapping {
	uint64_t start, end, offset, inode;
	char *path;
};

struct pc_earlier_code {
	uint64_t read_ns; /* since 1970 */
	size_t count;
	struct pc_mapping *mappings; /* in the order of their addresses */
};

/* Replaces what it held, unless the process's map cannot be read. */
void pc_earlier_read(struct pc_earlier_code *code, pid_t pid);
void pc_earlier_clear(struct pc_earlier_code *code);

/* NULL if there was no code at that address. */
const struct pc_mapping *pc_earlier_find(const struct pc_earlier_code *code, uint64_t address);
