#include "cli/output/table.h"

#include <string.h>
#include <sys/param.h>

#include "cli/output/characters.h"
#include "cli/output/human.h"
#include "cli/output/write_errors.h"

enum {
	COLUMN_GAP = 2,
};

struct column {
	char *title;
	bool is_right, has_cells;
	size_t width;
};

struct row {
	struct row *next;
	size_t n_cells;
	char *cells[]; /* NULL where it is empty */
};

struct table {
	size_t n_columns;
	struct column *columns;
	struct row *rows, **end_of_rows;
};

void table_free(table_t *table)
{
	if (!table)
		return;
	for (struct row *row = table->rows, *next; row; row = next) {
		next = row->next;
		while (row->n_cells)
			free(row->cells[--row->n_cells]);
		free(row);
	}
	while (table->n_columns)
		free(table->columns[--table->n_columns].title);
	free(table->columns);
	free(table);
}

void table_add_column(table_t *table, const char *title, bool right)
{
	PC_AUTO(free) char *safe = table ? strdup(pc_quote(title).text) : NULL;
	struct column *grown =
		safe ? reallocarray(table->columns, table->n_columns + 1, sizeof(*grown)) : NULL;

	if (!grown) {
		output_lacks_memory();
		return;
	}
	table->columns = grown;
	grown[table->n_columns] = (struct column){ .is_right = right, .width = text_width(safe) };
	grown[table->n_columns++].title = PC_MOVE(safe);
}

table_t *table_new(const char *titles)
{
	struct phrase copy = phrase("%s", titles ? titles : "");
	table_t *table = calloc(1, sizeof(*table));

	if (!table) {
		output_lacks_memory();
		return NULL;
	}
	table->end_of_rows = &table->rows;
	for (char *rest = titles ? copy.text : NULL, *title; (title = strsep(&rest, ","));)
		table_add_column(table, title + (*title == '>'), *title == '>');
	return table;
}

void table_add(table_t *table, const char *const *cells)
{
	struct row *row =
		table ? calloc(1, sizeof(*row) + table->n_columns * sizeof(char *)) : NULL;

	if (!row) {
		output_lacks_memory();
		return;
	}
	*table->end_of_rows = row;
	table->end_of_rows = &row->next;

	for (size_t i = 0; i < table->n_columns && cells[i]; i++, row->n_cells++) {
		struct column *column = &table->columns[i];

		if (!*cells[i] || !(row->cells[i] = safe_copy(cells[i])))
			continue;
		size_t width = text_width(row->cells[i]);
		column->width = MAX(column->width, width);
		column->has_cells = true;
	}
}

bool table_has_rows(const table_t *table)
{
	return table && table->rows;
}

/* A row of NULL stands for the titles. */
static const char *text_at(const table_t *table, const struct row *row, size_t column)
{
	if (!row)
		return table->columns[column].title;
	return column < row->n_cells && row->cells[column] ? row->cells[column] : "";
}

/* Spaces are written only once some text follows them, so that no line ends in any. */
static void print_row(const table_t *table, const struct row *row, FILE *stream)
{
	size_t spaces = 0;

	for (size_t i = 0; i < table->n_columns; i++) {
		const struct column *column = &table->columns[i];
		const char *text = text_at(table, row, i);
		size_t length = strlen(text),
		       padding = column->width - MIN(text_width(text), column->width);

		if (!column->has_cells)
			continue;
		while (length && text[length - 1] == ' ')
			length--;
		spaces += column->is_right ? padding : 0;
		if (length) {
			fprintf(stream, "%*s%.*s", (int)spaces, "", (int)length, text);
			spaces = 0;
		}
		spaces += strlen(text + length) + (column->is_right ? 0 : padding) + COLUMN_GAP;
	}
	fputc('\n', stream);
}

void table_print(table_t *table, FILE *stream)
{
	if (!table_has_rows(table))
		return;
	print_row(table, NULL, stream);
	for (const struct row *row = table->rows; row; row = row->next)
		print_row(table, row, stream);
}
