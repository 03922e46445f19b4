/* What "pcctl report" does with profiles. */
#pragma once

#include "cli/options.h"

/*
 * A folder counts as one if it has profiles, and no reports. So does a profile in another format,
 * which the reader then refuses by name.
 */
bool file_is_profile(const char *path);

bool file_is_json(const char *path);

/* What a file that begins so is, and what to do with it, if it is another profiler's. Or NULL. */
const char *describe_other_format(const void *start, size_t size);

/* Prints the sum of the profiles that the operands name. It returns as a verb does. */
int report_profiles(const struct options *options);
