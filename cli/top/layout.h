/* A model as lines of text, for the screen and for batch mode alike. */
#pragma once

#include "cli/output/human.h"
#include "cli/top/model.h"

/* Columns are numbered from the left, leaving out the user's: the name, each event, IPC, coverage.
 */
struct order {
	size_t column;
	bool reversed; /* names go up and numbers down, unless this is set */
};

size_t layout_count_columns(const struct top_model *model);

/* Takes a title or an event's name, in any letter case. */
int layout_find_column(const struct top_model *model, const char *name, size_t *ret);

/* What is shown, or why nothing is. */
struct phrase layout_caption(const struct top_model *model);

/* The titles and then the rows, for the caller to free. A width of 0 is no limit.
 */
char *layout_render(struct top_model *model, struct order order, size_t width);
