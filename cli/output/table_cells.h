/* The cells that the tables of counts and of regions share. */
#pragma once

#include "cli/output/human.h"

/* Each distinct reason of a table's values becomes one footnote. */
struct footnotes {
	struct pc_arena *arena;
	struct pc_texts reasons;
};

size_t footnote_number(struct footnotes *footnotes, const char *reason);
void footnotes_print(FILE *stream, const struct footnotes *footnotes);

/* "exact", "estimated ±1.5%, 42.0% counted" or "partial [1]". */
struct phrase count_status(const struct pc_count *count, struct footnotes *footnotes);
struct phrase metric_status(const struct pc_metric *metric, struct footnotes *footnotes);

/* Three cells, which are empty where there is no spread. */
struct spread_cells {
	struct phrase min, median, max;
};

struct spread_cells spread_cells(struct pc_spread spread, const char *unit);
struct spread_cells metric_spread_cells(const struct pc_metric *metric);
#define SPREAD_CELLS(cells) (cells).min.text, (cells).median.text, (cells).max.text

/* As a percentage of the mean. It is empty where there is no deviation. */
struct phrase deviation_cell(struct pc_amount mean, struct pc_amount stddev);

/* A thread's name. Thread 0 stands for all that have no row of their own. */
const char *share_name_cell(const struct pc_result *result, const struct pc_share *share);
