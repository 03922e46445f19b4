/* The options of "pcctl report" that change the stacks themselves, and so hold for every view. */
#pragma once

#include "cli/profile/stacks.h"

/* An inlined function then counts as the line of its caller that calls it. */
void stacks_drop_inlined(struct stacks *stacks);

/* Keeps the stacks that have a function whose name matches, and notes their share. Fails if none
 * has. */
int stacks_keep_matching(struct stacks *stacks, const char *pattern);
