#include "cli/output/table.h"

#include <string.h>

#include "proto/text.h"

/* Without a UTF-8 locale, the library would loop for ever over the width of other text. */
static void allow_for(table_t *table, const char *text)
{
	if (mbstowcs(NULL, text, 0) == (size_t)-1)
		scols_table_enable_noencoding(table, false);
}

void table_add_column(table_t *table, const char *title, bool right)
{
	struct pc_quoted safe = pc_quote(title);

	allow_for(table, safe.text);
	scols_table_new_column(table, safe.text, 0, SCOLS_FL_HIDDEN | (right ? SCOLS_FL_RIGHT : 0));
}

table_t *table_new(const char *titles)
{
	PC_AUTO(free) char *copy = titles ? strdup(titles) : NULL;
	table_t *table = scols_new_table();

	scols_table_enable_noencoding(table, true);
	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	scols_table_set_column_separator(table, "  ");
	for (char *rest = copy, *title; (title = strsep(&rest, ","));)
		table_add_column(table, title + (*title == '>'), *title == '>');
	return table;
}

void table_add(table_t *table, const char *const *cells)
{
	struct libscols_line *line = scols_table_new_line(table, NULL);

	for (size_t i = 0; cells[i]; i++) {
		struct libscols_column *column = scols_table_get_column(table, i);
		size_t size = 4 * strlen(cells[i]) + 1;
		char *safe = *cells[i] ? malloc(size) : NULL;

		if (!safe)
			continue;
		pc_text_escape(cells[i], PC_ESCAPE_CONTROLS, safe, size);
		allow_for(table, safe);
		scols_line_refer_data(line, i, safe);
		scols_column_set_flags(column, scols_column_get_flags(column) & ~SCOLS_FL_HIDDEN);
	}
}

void table_print(table_t *table, FILE *stream)
{
	PC_AUTO(free) char *text = NULL;

	if (scols_table_is_empty(table) || scols_print_table_to_string(table, &text) < 0)
		return;

	/* The library pads each row to the full width. */
	for (char *rest = text, *row; (row = strsep(&rest, "\n"));) {
		pc_text_trim(row);
		fprintf(stream, "%s\n", row);
	}
}
