/* The table of a result's counts and metrics, with those of its threads, CPUs or ranks. */
#pragma once

#include "cli/output/output.h"
#include "cli/output/table_cells.h"

/* Prints nothing if the result has no counts. */
void counts_print_table(const struct output *output, const struct pc_result *result,
                        struct footnotes *footnotes);
