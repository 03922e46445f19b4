/* Which regions a table shows, in which order, and what it calls them. */
#pragma once

#include "cli/output/output.h"
#include "cli/output/table_cells.h"
#include "libclient/regions/shm_format.h"
#include "libclient/results/region_times.h"

#define LEAST_NAMED_IMBALANCE 0.05 /* below it, being the slowest means nothing */

struct region_rows {
	struct region_row_list PC_LIST(const struct pc_region_time *) shown; /* parents first */
	size_t n_folded;
	double fold_percent;
};

struct region_rows region_rows_choose(struct pc_arena *arena, const struct pc_result *result,
                                      const struct region_view *view);

/* Fails if the result has regions, but nothing of that name to sort them by. */
int region_rows_check_sort(const struct pc_result *result, const char *column);

/* What stands before a value, where there is no room for its status. */
static inline const char *status_mark(enum pc_status status)
{
	return status == PC_ESTIMATED ? "~" : status == PC_PARTIAL ? "*" : "";
}

struct long_name {
	char text[4 * PC_REGION_NAME_MAX + 128];
};

/* A name of more than that many bytes loses its middle. */
struct long_name shorten_name(const char *name, size_t longest);

/* The same for a region's name, which is indented by its depth. */
struct long_name region_label(const struct pc_path *path, size_t longest);

/* The same for the row of one of its threads or ranks. */
struct phrase region_share_label(const struct pc_result *result, const struct pc_path *path,
                                 const struct pc_share *share);

/* "rank 3, thread 4711", with whichever of those tell it from the others. */
struct phrase region_slowest(const struct pc_result *result, const struct pc_region *region);

/* "1 still open for 2.500 s", or nothing. */
struct phrase region_unfinished(const struct pc_calls *calls);

void region_rows_print_in_full(const struct output *output, const struct pc_result *result,
                               const struct region_rows *rows, struct footnotes *footnotes);
