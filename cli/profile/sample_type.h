/* Each sample in pprof's format has several values, as of objects and bytes. A report shows one. */
#pragma once

#include "cli/profile/pprof_file.h"

struct sample_type {
	size_t index; /* in a sample's values */
	const char *name;
	const char *unit; /* "ns", "B", "" for a count, or else the file's own word */
	int64_t scale;    /* from the file's unit to that one */
};

/* wanted is a name or an index, or NULL for the file's default. */
int sample_type_choose(const pprof_t *profile, const char *path, const char *wanted,
                       struct sample_type *ret);

/* The index of the value that says how many samples were taken, or -1. */
ptrdiff_t sample_type_of_count(const pprof_t *profile);

const char *sample_type_name(const pprof_t *profile, size_t index);
