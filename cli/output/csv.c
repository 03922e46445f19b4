#include "cli/output/csv.h"

#include <string.h>

#include "cli/output/human.h"
#include "cli/output/write_errors.h"
#include "libclient/results/json_writer.h"

static void put_text(const char *text, FILE *stream)
{
	/* A spreadsheet would run such a cell as a formula. */
	bool looks_like_formula = *text && strchr("=+-@", text[strspn(text, " ")]);
	bool quoted = strpbrk(text, ",\";") != NULL;

	fputs(quoted ? "\"" : "", stream);
	fputs(looks_like_formula ? "'" : "", stream);

	PC_AUTO(free) char *safe = safe_copy(text);
	for (const char *next = safe; next && *next; next++) {
		if (*next == '"')
			fputc('"', stream);
		fputc(*next, stream);
	}
	fputs(quoted ? "\"" : "", stream);
}

static void put_cell(const struct field *cell, FILE *stream)
{
	if (cell->kind == FIELD_TEXT)
		put_text(cell->text, stream);
	else if (cell->kind == FIELD_TARGET)
		put_text(human_target(cell->target).text, stream);
	else if (cell->kind == FIELD_BOOLEAN)
		fputs(cell->boolean ? "true" : "false", stream);
	else if (cell->kind == FIELD_AMOUNT && cell->amount.kind &&
	         !pc_json_print_number(stream, cell->amount))
		output_lacks_memory();
}

void csv_row(FILE *stream, const struct field *cells, size_t n_cells)
{
	for (size_t i = 0; i < n_cells; i++) {
		put_cell(&cells[i], stream);
		fputc(i + 1 < n_cells ? ',' : '\n', stream);
	}
}
