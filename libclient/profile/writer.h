/* From findings to a file in pprof's format. docs/profiles.md says what goes where in it. */
#pragma once

#include "libclient/profile/earlier.h"
#include "pcd.pb-c.h"

/* These begin comments that hold a number. Any other comment is a note for the reader. */
#define PC_COMMENT_RATE "rate="
#define PC_COMMENT_LOST "lost="
#define PC_COMMENT_THROTTLED "throttled="

struct pc_profile_source {
	const Pcd__Profile *findings;
	const struct pc_earlier_code *earlier;
};

/* Takes a struct pc_profile_source. Returns 0 or -errno. */
int pc_profile_write(FILE *file, const void *source);
