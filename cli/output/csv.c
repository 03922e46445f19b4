#include "cli/output/csv.h"

#include <string.h>

#include "cli/output/human.h"
#include "libclient/results/document.h"

static void put_text(const char *text, FILE *stream)
{
	/* A spreadsheet would run such a cell as a formula. */
	bool looks_like_formula = *text && strchr("=+-@", text[strspn(text, " ")]);
	bool quoted = strpbrk(text, ",\";") != NULL;

	fputs(quoted ? "\"" : "", stream);
	fputs(looks_like_formula ? "'" : "", stream);

	PC_AUTO(free) char *copy = strdup(text);
	for (char *rest = copy, *part; (part = strsep(&rest, "\""));) {
		put_safe(part, stream);
		fputs(rest ? "\"\"" : "", stream);
	}
	fputs(quoted ? "\"" : "", stream);
}

void csv_header(FILE *stream, const char *columns)
{
	fprintf(stream, "%s\n", columns);
}

void csv_row(FILE *stream, const char *columns, const json_t *row)
{
	for (const char *key = columns, *end; *key; key = end + (*end != '\0')) {
		end = strchrnul(key, ',');

		const json_t *cell = json_object_getn(row, key, (size_t)(end - key));
		if (json_is_string(cell))
			put_text(json_string_value(cell), stream);
		else if (json_is_number(cell) || json_is_boolean(cell))
			json_dumpf(cell, stream, PC_JSON_FLAGS | JSON_ENCODE_ANY);
		fputc(*end ? ',' : '\n', stream);
	}
}

void csv_table(FILE *stream, const char *columns, const json_t *rows)
{
	csv_header(stream, columns);
	for (size_t i = 0; i < json_array_size(rows); i++)
		csv_row(stream, columns, json_array_get(rows, i));
}
