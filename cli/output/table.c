#include "cli/output/table.h"

#include <string.h>

#include "cli/output/human.h"
#include "cli/output/write_errors.h"

/* Without a UTF-8 locale, the library would loop for ever over the width of other text. */
static void allow_for(table_t *table, const char *text)
{
	if (mbstowcs(NULL, text, 0) == (size_t)-1)
		scols_table_enable_noencoding(table, false);
}

void table_add_column(table_t *table, const char *title, bool right)
{
	struct pc_quoted safe = pc_quote(title);

	if (!table)
		return;
	allow_for(table, safe.text);
	if (!scols_table_new_column(table, safe.text, 0,
	                            SCOLS_FL_HIDDEN | (right ? SCOLS_FL_RIGHT : 0)))
		output_lacks_memory();
}

table_t *table_new(const char *titles)
{
	struct phrase copy = phrase("%s", titles ? titles : "");
	PC_AUTO(scols_unref_table) table_t *table = scols_new_table();

	if (!table || scols_table_set_column_separator(table, "  ") < 0) {
		output_lacks_memory();
		return NULL;
	}
	scols_table_enable_noencoding(table, true);
	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	for (char *rest = titles ? copy.text : NULL, *title; (title = strsep(&rest, ","));)
		table_add_column(table, title + (*title == '>'), *title == '>');
	return PC_MOVE(table);
}

void table_add(table_t *table, const char *const *cells)
{
	struct libscols_line *line = table ? scols_table_new_line(table, NULL) : NULL;

	if (!line)
		output_lacks_memory();
	for (size_t i = 0; line && cells[i]; i++) {
		struct libscols_column *column = scols_table_get_column(table, i);
		char *safe = column && *cells[i] ? safe_copy(cells[i]) : NULL;

		if (!safe)
			continue;
		allow_for(table, safe);
		scols_line_refer_data(line, i, safe);
		scols_column_set_flags(column, scols_column_get_flags(column) & ~SCOLS_FL_HIDDEN);
	}
}

void table_print(table_t *table, FILE *stream)
{
	PC_AUTO(free) char *text = NULL;

	if (!table || scols_table_is_empty(table))
		return;

	/* The library does not pass on every failure of its own allocations. */
	errno = 0;
	if (scols_print_table_to_string(table, &text) < 0 || !text || errno == ENOMEM) {
		output_lacks_memory();
		return;
	}

	/* The library pads each row to the full width. */
	for (char *rest = text, *row; (row = strsep(&rest, "\n"));) {
		pc_text_trim(row);
		fprintf(stream, "%s\n", row);
	}
}
