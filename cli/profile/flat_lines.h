/* What a flat profile by line has beyond its numbers. */
#pragma once

#include "cli/profile/flat.h"

/*
 * Gives the rows the text of their lines, which is in the arena, and the stacks a note on whatever
 * is lacking. Unless of_all_rows, it is for the notable ones only.
 */
int flat_lines_quote(struct flat_profile *flat, struct stacks *stacks, bool of_all_rows,
                     struct pc_arena *arena);
