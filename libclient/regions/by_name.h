/*
 * LIKWID's regions have a name and no path. These calls serve its markers from the calling
 * thread's call tree. They are exported as papi_private.h describes.
 */
#pragma once

#include "proto/base.h"
#include "proto/bounds.h"

struct pc_name_totals {
	uint64_t calls;
	int64_t wall_ns;
	size_t n_events;
	double values[PC_EVENTS_MAX]; /* NAN for an event that was not counted */
};

#pragma GCC visibility push(default)

/* Does now what the thread's first region would. */
int pc_likwid_prepare(void);

/* As pc_region_end(), but regions that began later go on. */
int pc_likwid_end(const char *name);

/* Both are about the finished calls of all paths that end in the name. Start from zero. */
void pc_likwid_read(const char *name, struct pc_name_totals *totals);
int pc_likwid_reset(const char *name);

#pragma GCC visibility pop
