/* A result's regions, as a tree for a person. */
#pragma once

#include "cli/output/table_cells.h"

void regions_print_table(FILE *stream, const struct pc_result *result, bool per_thread,
                         struct footnotes *footnotes);

/* Appends a sentence for each kind of call that was dropped or unmatched. */
void regions_add_remarks(const struct pc_result *result, struct pc_arena *arena,
                         struct pc_texts *sentences);
