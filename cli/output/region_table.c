#include "cli/output/region_table.h"

#include <sys/param.h>

#include "cli/output/spread.h"
#include "cli/output/status.h"
#include "cli/output/table.h"
#include "libclient/regions/shm_format.h"
#include "libclient/results/fields.h"

enum {
	INDENT_LEVELS = 16, /* deeper regions show their depth as a number */
};

struct printer {
	table_t *table;
	json_t *footnotes;
	const char *shares_key; /* what the spread is across */
};

/* The first row has the label, the calls and the wall time. Each event has one more. */
static void add_rows(const struct printer *printer, const char *label, const json_t *owner)
{
	const json_t *shares = json_object_get(owner, printer->shares_key),
		     *counts = json_object_get(owner, "counts");
	size_t n_shares = json_array_size(shares);
	json_int_t calls = integer_field(owner, "calls"), open = integer_field(owner, "open");
	json_auto_t *wall_spread = n_shares > 1 ? spread_of_field(shares, "wall_ns") : NULL;
	struct spread_cells wall = spread_cells(wall_spread, "ns");

	TABLE_ADD(printer->table, label, human_integer((uint64_t)calls).text,
	          n_shares > 1 ? human_integer(n_shares).text : "", "wall time",
	          calls ? human_duration(number_field(owner, "wall_ns")).text : "-",
	          SPREAD_CELLS(wall), open ? phrase("%lld still open", open).text : "");

	for (size_t i = 0; calls && i < json_array_size(counts); i++) {
		const json_t *count = json_array_get(counts, i);
		const char *unit = text_field(count, "unit");
		json_auto_t *spread = n_shares > 1 ? spread_of_count(shares, count, i) : NULL;
		struct spread_cells cells = spread_cells(spread, unit);

		TABLE_ADD(printer->table, "", "", "", text_field(count, "event"),
		          human_amount(json_object_get(count, "value"), unit).text,
		          SPREAD_CELLS(cells), status_phrase(count, printer->footnotes).text);
	}

	const json_t *metrics = json_object_get(owner, "metrics");
	for (size_t i = 0; calls && i < json_array_size(metrics); i++) {
		const json_t *metric = json_array_get(metrics, i);

		TABLE_ADD(printer->table, "", "", "",
		          phrase("= %s", text_field(metric, "name")).text,
		          human_amount(json_object_get(metric, "value"), text_field(metric, "unit"))
		                  .text,
		          "", "", "", status_phrase(metric, printer->footnotes).text);
	}
}

static void add_region(const struct printer *printer, const json_t *region, bool per_thread)
{
	const json_t *shares = per_thread ? json_object_get(region, printer->shares_key) : NULL;
	size_t depth = MAX(json_array_size(json_object_get(region, "path")), 1);
	int indent = 2 * (int)MIN(depth - 1, INDENT_LEVELS);
	char label[4 * PC_REGION_NAME_MAX + 128];

	snprintf(label, sizeof(label), "%*s%s%s%s", indent, "",
	         depth - 1 > INDENT_LEVELS ? phrase("(%zu) ", depth).text : "",
	         text_field(region, "name"),
	         json_is_true(json_object_get(region, "phase")) ? " (phase)" : "");
	add_rows(printer, label, region);

	for (size_t i = 0; i < json_array_size(shares); i++) {
		const json_t *share = json_array_get(shares, i);
		struct phrase who = phrase("thread %lld", integer_field(share, "tid"));

		if (json_object_get(share, "report"))
			who = phrase("report %lld", integer_field(share, "report"));
		if (json_object_get(share, "rank"))
			who = phrase("rank %lld", integer_field(share, "rank"));
		if (json_object_get(share, "tid") && !integer_field(share, "tid"))
			who = phrase("several threads");
		add_rows(printer, phrase("%*s @ %s", indent, "", who.text).text, share);
	}
}

void regions_print_table(FILE *stream, const json_t *document, bool per_thread, json_t *footnotes)
{
	const json_t *regions = json_object_get(document, "regions");
	bool is_merged = json_object_get(document, "reports");
	AUTO_TABLE *table =
		table_new(phrase("REGION,>CALLS,>%s,EVENT,>TOTAL,>MIN,>MEDIAN,>MAX,STATUS",
	                         is_merged ? "RANKS" : "THREADS")
	                          .text);
	struct printer printer = { table, footnotes, is_merged ? "ranks" : "threads" };

	for (size_t i = 0; i < json_array_size(regions); i++)
		add_region(&printer, json_array_get(regions, i), per_thread);
	table_print(table, stream);
}

void regions_add_remarks(const json_t *document, json_t *sentences)
{
	const struct {
		const char *key;
		struct phrase what;
	} drops[] = {
		{ "bad_name", phrase("calls with a name that was NULL, empty or over %d bytes",
		                     PC_REGION_NAME_MAX) },
		{ "too_deep", phrase("calls nested more than %d deep", PC_REGION_DEPTH_MAX) },
		{ "too_many", phrase("calls beyond %d paths in a thread, or a full table",
		                     PC_THREAD_PATHS_MAX) },
		{ "unmatched_end", phrase("further ends that matched no begin") },
		{ "lost_tables",
		  phrase("all regions of processes that pcd turned away, as for a quota") },
		{ "damaged_records", phrase("regions that the program had overwritten") },
		{ "damaged_tables", phrase("processes whose region table was overwritten, or is "
		                           "from a newer library") },
	};
	const json_t *unmatched = json_object_get(document, "unmatched_ends");

	for (size_t i = 0; i < json_array_size(unmatched); i++) {
		const json_t *end = json_array_get(unmatched, i);
		json_int_t calls = integer_field(end, "calls");

		json_array_append_new(
			sentences,
			json_sprintf("unmatched: '%s' ended %lld time%s without its begin",
		                     text_field(end, "name"), calls, pc_plural((uint64_t)calls)));
	}
	for (size_t i = 0; i < PC_LENGTH(drops); i++) {
		json_int_t count =
			integer_field(json_object_get(document, "dropped"), drops[i].key);

		if (count)
			json_array_append_new(sentences, json_sprintf("dropped: %s: %lld",
			                                              drops[i].what.text, count));
	}
}
