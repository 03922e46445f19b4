/*
 * The intervals of -I, as they come. A table gives each one line, under one header. Other formats,
 * and --full, print each as a whole result.
 */
#pragma once

#include "cli/output/output.h"

struct series_column {
	const char *name;
	int width;
};

/* Start from zero, but for the first two. */
struct series {
	struct output *output;
	int64_t elapsed_ns; /* that the regions cover; it may start above 0 */

	struct pc_arena arena;
	size_t n_intervals;
	bool has_shares;
	struct series_columns PC_LIST(struct series_column) events, metrics;
	struct pc_texts remarks, notes;
};

/* The last interval is followed by the meaning of the marks, the regions and the notes. */
int series_print(struct series *series, const struct pc_result *interval, bool is_last);

static inline void series_clear_at_exit(struct series *series)
{
	pc_arena_clear(&series->arena);
}
