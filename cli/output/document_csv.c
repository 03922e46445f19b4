#include "cli/output/document_csv.h"

#include "cli/output/csv.h"

/* Columns are only ever added at the end. */
static const char columns[] =
	"event,value,unit,mode,status,coverage,reason,stddev,tid,cpu,elapsed_ns,time_ns";

/* A row takes the cells that its count lacks from the objects around it. */
static void print_counts(FILE *stream, const json_t *owner, const json_t *around)
{
	const json_t *counts = json_object_get(owner, "counts");

	for (size_t i = 0; i < json_array_size(counts); i++) {
		json_auto_t *row = json_copy(json_array_get(counts, i));

		json_object_update_missing(row, (json_t *)owner);
		json_object_update_missing(row, (json_t *)around);
		csv_row(stream, columns, row);
	}
}

static void print_shares(FILE *stream, const json_t *around, const char *key)
{
	const json_t *shares = json_object_get(around, key);

	for (size_t i = 0; i < json_array_size(shares); i++)
		print_counts(stream, json_array_get(shares, i), around);
}

void document_print_csv(FILE *stream, const json_t *document, bool is_first)
{
	if (is_first)
		csv_header(stream, columns);
	print_counts(stream, document, NULL);
	print_shares(stream, document, "threads");
	print_shares(stream, document, "cpus");
}
