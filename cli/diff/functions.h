/* The values of a profile, with their sampling error. */
#pragma once

#include "cli/diff/values.h"

/* Adds the whole profile's weight, and if asked, that of each function itself. */
void functions_add(struct values *values, const struct side *side, bool with_functions);

/* Adds, with no samples, each function that only the other side has. */
void functions_add_unsampled(struct values *values, const struct side *side,
                             const struct values *other);
