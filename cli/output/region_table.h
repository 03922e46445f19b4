/* The table of a result's regions. */
#pragma once

#include "cli/output/output.h"
#include "cli/output/table_cells.h"

void regions_print_table(const struct output *output, const struct pc_result *result,
                         struct footnotes *footnotes);

/* Adds a sentence for each kind of call that the regions lack. */
void regions_add_remarks(const struct pc_result *result, struct pc_arena *arena,
                         struct pc_texts *sentences);
