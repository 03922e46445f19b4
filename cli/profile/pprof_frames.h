/* From the locations of a sample in pprof's format to the frames of a stack. */
#pragma once

#include "cli/profile/pprof_file.h"
#include "cli/profile/stacks.h"

/* Ids in the frames of the stacks, innermost first. */
struct location_frames {
	size_t count;
	size_t *ids;
};

struct pprof_frames {
	const pprof_t *profile;
	struct stacks *stacks;
	const char **texts;                /* the profile's strings, once they are interned */
	struct location_frames *locations; /* in the order of the profile's */
	size_t unknown, cut_short;
};

/* Adds the frames of every location to the stacks. *ret lasts as long as the arena. */
int pprof_frames_add(struct stacks *stacks, const pprof_t *profile, struct obstack *arena,
                     struct pprof_frames *ret);

/* Gives the stack's ids, innermost first, and their number. 0 if a location is not in the file. */
size_t pprof_frames_of(const struct pprof_frames *frames, const Pc__Pprof__Sample *sample,
                       size_t ids[PC_CALL_DEPTH_MAX]);
