/* What "pcctl report" does with profiles. */
#pragma once

#include "cli/options.h"

/* A folder counts as one if it has profiles, and no reports. */
bool file_is_profile(const char *path);

bool file_is_json(const char *path);

/* Prints the sum of the profiles that the operands name. It returns as a verb does. */
int report_profiles(const struct options *options);
