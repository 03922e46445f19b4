/* What a person may need to be told about a table of functions. */
#pragma once

#include "cli/profile/flat.h"

/* Adds them to the notes of the stacks, which are the flat profile's own. */
int flat_hints_add(const struct flat_profile *flat, struct stacks *stacks);
