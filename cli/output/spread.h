/* How an amount is spread across threads or ranks. */
#pragma once

#include "cli/output/human.h"

/* {"min", "median", "max"} of a field of each share, as a new reference. NULL if none has it. */
json_t *spread_of_field(const json_t *shares, const char *key);

/* The same of one event, among the counts of each share. index is where it usually stands. */
json_t *spread_of_count(const json_t *shares, const json_t *count, size_t index);

/* Three cells of a table, which are empty for a NULL spread. */
struct spread_cells {
	struct phrase min, median, max;
};

struct spread_cells spread_cells(const json_t *spread, const char *unit);
#define SPREAD_CELLS(cells) (cells).min.text, (cells).median.text, (cells).max.text
