/*
 * Regions nest, with two exceptions: LIKWID's may overlap, and a program's own may begin in one
 * parallel region and end in another, which --regions must not spoil. When the outer one ends, the
 * calls inside it move up a level, and go on.
 */
#pragma once

#include "libclient/regions/call_tree.h"

/* Ends an open region that is not the innermost. now is the row that was read as it ended. */
int pc_cursor_end_overlapped(struct pc_cursor *cursor, struct pc_record *region,
                             const struct pc_counter_reading *now);

/* Whether that region is a parallel region of --regions, or has only such open inside it. */
bool pc_cursor_may_overlap(const struct pc_cursor *cursor, const struct pc_record *region);
