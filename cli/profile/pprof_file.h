/* A file in pprof's format, as a message. It may come from anywhere, so every index is checked. */
#pragma once

#include "pprof.pb-c.h"
#include "proto/arena.h"

enum {
	PPROF_MEMORY_MAX = 2000 << 20, /* to hold a file's message, and again for its stacks */
};

typedef Pc__Pprof__Profile pprof_t;

/* The file may be gzipped or not. The message has at least one sample type. */
int pprof_unpack(const char *path, struct obstack *arena, pprof_t **ret);

int pprof_fail_too_large(const char *path);

/* Empty if there is none. */
const char *pprof_string(const pprof_t *profile, int64_t index);

/* The index of the item that has the id, or -1. */
ptrdiff_t pprof_find_mapping(const pprof_t *profile, uint64_t id);
ptrdiff_t pprof_find_location(const pprof_t *profile, uint64_t id);
ptrdiff_t pprof_find_function(const pprof_t *profile, uint64_t id);
