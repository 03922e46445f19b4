/* From a profile's data to a file in pprof's format. docs/profiles.md says what goes where in it.
 */
#pragma once

#include "libclient/profile/profile_data.h"

/* These begin comments that hold a value. Any other comment is a note for the reader. */
#define PC_COMMENT_RATE "rate="
#define PC_COMMENT_PERIOD "period="
#define PC_COMMENT_LOST "lost="
#define PC_COMMENT_THROTTLED "throttled="
#define PC_COMMENT_CUT "cut="
#define PC_COMMENT_STACK_SIZE "stack_size="
#define PC_COMMENT_HOST "host="
#define PC_COMMENT_JOB "job="
#define PC_COMMENT_RANK "rank="

/* The outermost function of a stack that lacks its outer callers. */
#define PC_CUT_SHORT "[cut short]"

/* Takes a struct pc_profile_data. Returns 0 or -errno, with no message. */
int pc_pprof_write(FILE *file, const void *data);
