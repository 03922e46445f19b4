/* From a profile's data to a file in pprof's format. docs/profiles.md says what goes where in it.
 */
#pragma once

#include "libclient/profile/initial_maps.h"
#include "pcd.pb-c.h"

/* These begin comments that hold a number. Any other comment is a note for the reader. */
#define PC_COMMENT_RATE "rate="
#define PC_COMMENT_LOST "lost="
#define PC_COMMENT_THROTTLED "throttled="

struct pc_profile_source {
	const Pcd__Profile *data;
	const struct pc_initial_maps *initial_maps;
};

/* Takes a struct pc_profile_source. Returns 0 or -errno. */
int pc_pprof_write(FILE *file, const void *source);
