#include "cli/output/document_csv.h"

#include "cli/output/csv.h"
#include "libclient/results/fields.h"
#include "proto/base.h"

/* Columns are only ever added at the end. */
static const char columns[] =
	"event,value,unit,mode,status,coverage,reason,stddev,tid,cpu,elapsed_ns,time_ns,region,pid,"
	"calls,open,wall_ns,min,max,rank_min,rank_median,rank_max,phase,margin,metric";

/* A row takes the cells that its count lacks from the objects around it. */
static void print_rows(FILE *stream, const json_t *values, const json_t *owner,
                       const json_t *around)
{
	for (size_t i = 0; i < json_array_size(values); i++) {
		json_auto_t *row = json_copy(json_array_get(values, i));
		const json_t *spread = json_object_get(row, "spread");

		json_object_set(row, "metric", json_object_get(row, "name"));
		json_object_set(row, "rank_min", json_object_get(spread, "min"));
		json_object_set(row, "rank_median", json_object_get(spread, "median"));
		json_object_set(row, "rank_max", json_object_get(spread, "max"));
		json_object_update_missing(row, (json_t *)owner);
		json_object_update_missing(row, (json_t *)around);
		csv_row(stream, columns, row);
	}
}

static void print_counts(FILE *stream, const json_t *owner, const json_t *around)
{
	print_rows(stream, json_object_get(owner, "counts"), owner, around);
	print_rows(stream, json_object_get(owner, "metrics"), owner, around);
}

static void print_shares(FILE *stream, const json_t *around, const char *key)
{
	const json_t *shares = json_object_get(around, key);

	for (size_t i = 0; i < json_array_size(shares); i++)
		print_counts(stream, json_array_get(shares, i), around);
}

/* The names of the path, with a slash between them. */
static json_t *joined_path(const json_t *region)
{
	const json_t *path = json_object_get(region, "path");
	PC_AUTO(free) char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	for (size_t i = 0; stream && i < json_array_size(path); i++)
		fprintf(stream, "%s%s", i ? "/" : "", text_of(json_array_get(path, i)));
	return stream && fclose(stream) == 0 ? json_string(text) : NULL;
}

static void print_region(FILE *stream, json_t *region)
{
	json_auto_t *named = json_copy(region);

	json_object_set_new(named, "region", joined_path(region));
	print_counts(stream, named, NULL);
	print_shares(stream, named, "threads");
}

void document_print_csv(FILE *stream, const json_t *document, bool is_first)
{
	if (is_first)
		csv_header(stream, columns);
	print_counts(stream, document, NULL);
	print_shares(stream, document, "threads");
	print_shares(stream, document, "cpus");

	const json_t *regions = json_object_get(document, "regions");
	for (size_t i = 0; i < json_array_size(regions); i++)
		print_region(stream, json_array_get(regions, i));
}
