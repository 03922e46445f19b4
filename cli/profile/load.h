/* The stacks of the files that a user has named. */
#pragma once

#include "cli/profile/stacks.h"

/* Adds each profile or analysis up to a NULL. A folder gives its profiles, or else its analyses. */
int profiles_load(char *const *paths, struct stacks *stacks);
