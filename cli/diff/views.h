/* A comparison, for people and for programs. */
#pragma once

#include "cli/diff/comparison.h"
#include "cli/output/output.h"

/* Unless is_full, it leaves out the smallest changes, to fit a screen. */
void diff_print_table(const struct comparison *comparison, bool is_full);

/* For a format other than the table. */
int diff_print_fields(const struct comparison *comparison, const struct format *format);
