#include "cli/output/region_table.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "cli/output/metric_rows.h"
#include "cli/output/table.h"
#include "libclient/regions/shm_format.h"
#include "libclient/results/spread.h"

enum {
	INDENT_LEVELS = 16, /* deeper regions show their depth as a number */
};

struct printer {
	table_t *table;
	struct footnotes *footnotes;
	const struct pc_result *result;
};

static struct phrase unfinished(const struct pc_calls *calls)
{
	return phrase(
		"%s%s%s", calls->open ? phrase("%" PRId64 " still open", calls->open).text : "",
		calls->open && calls->abandoned ? ", " : "",
		calls->abandoned ? phrase("%" PRId64 " abandoned", calls->abandoned).text : "");
}

static void add_metric(const struct metric_row *row, const void *data)
{
	const struct printer *printer = data;

	TABLE_ADD(printer->table, "", "", "", row->label.text, row->value.text, "", "", "",
	          row->status.text);
}

/* The first row has the label, the calls and the wall time. Each event has one more. */
static void add_rows(const struct printer *printer, const char *label,
                     const struct pc_region *region)
{
	struct pc_arena *arena = printer->footnotes->arena;
	const struct pc_calls *calls = &region->calls;
	/* One thread or rank has no spread. */
	struct pc_shares shares =
		region->shares.size > 1 ? region->shares : (struct pc_shares){ 0 };
	struct spread_cells wall = spread_cells(
		calls->finished ? pc_spread_of_wall_time(arena, shares) : (struct pc_spread){ 0 },
		"ns");

	TABLE_ADD(printer->table, label, human_integer((uint64_t)calls->finished).text,
	          shares.size ? human_integer(shares.size).text : "", "wall time",
	          calls->finished ? human_amount(calls->wall_ns, "ns").text : "-",
	          SPREAD_CELLS(wall), unfinished(calls).text);
	if (!calls->finished)
		return;

	for (size_t row = 0; row < region->counts.size; row++) {
		const struct pc_count *count = &region->counts.items[row];
		const struct pc_event *event = count->event;
		struct spread_cells cells =
			spread_cells(pc_spread_of_count(arena, shares, event, row), event->unit);

		TABLE_ADD(printer->table, "", "", "", event->name,
		          human_amount(count->value, event->unit).text, SPREAD_CELLS(cells),
		          count_status(count, printer->footnotes).text);
	}
	metric_rows_visit(region->metrics, printer->footnotes, add_metric, printer);
}

static struct phrase name_of(const struct pc_result *result, const struct pc_share *share)
{
	if (!pc_result_is_merge(result))
		return share->id ? phrase("thread %d", share->id) : phrase("several threads");

	const struct pc_result *report = result->reports.items[share->id];
	return report->rank == PC_UNKNOWN ? phrase("%s", report->file)
	                                  : phrase("rank %d", report->rank);
}

static void add_region(const struct printer *printer, const struct pc_region *region,
                       bool per_thread)
{
	const struct pc_path *path = region->path;
	int indent = 2 * (int)MIN(path->depth - 1, INDENT_LEVELS);
	char label[4 * PC_REGION_NAME_MAX + 128];

	snprintf(label, sizeof(label), "%*s%s%s%s", indent, "",
	         path->depth - 1 > INDENT_LEVELS ? phrase("(%u) ", path->depth).text : "",
	         path->name, path->is_phase ? " (phase)" : "");
	add_rows(printer, label, region);

	for (size_t i = 0; per_thread && i < region->shares.size; i++) {
		const struct pc_share *share = region->shares.items[i];
		struct pc_region part = { .calls = share->calls,
			                  .counts = share->counts,
			                  .metrics = share->metrics };

		add_rows(printer,
		         phrase("%*s @ %s", indent, "", name_of(printer->result, share).text).text,
		         &part);
	}
}

void regions_print_table(const struct output *output, const struct pc_result *result,
                         struct footnotes *footnotes)
{
	AUTO_TABLE *table =
		table_new(phrase("REGION,>CALLS,>%s,EVENT,>TOTAL,>MIN,>MEDIAN,>MAX,STATUS",
	                         pc_result_is_merge(result) ? "RANKS" : "THREADS")
	                          .text);
	struct printer printer = { table, footnotes, result };

	PC_FOR_EACH (region, result->regions)
		add_region(&printer, region, output->per_thread);
	table_print(table, output->stream);
}

void regions_add_remarks(const struct pc_result *result, struct pc_arena *arena,
                         struct pc_texts *sentences)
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
		{ "interrupting", phrase("calls that interrupted another call of the library, as "
		                         "from a signal handler") },
		{ "lost_tables", phrase("processes whose regions pcd turned away, as for a quota, "
		                        "or no longer has") },
		{ "damaged_records", phrase("regions that the program had overwritten") },
		{ "damaged_tables", phrase("processes whose region table was overwritten, or is "
		                           "from a newer library") },
	};

	PC_FOR_EACH (end, result->unmatched_ends)
		PC_APPEND(arena, *sentences,
		          pc_arena_format(arena,
		                          "unmatched: '%s' ended %" PRId64
		                          " time%s without its begin",
		                          end->name, end->count, pc_plural((uint64_t)end->count)));
	for (size_t i = 0; i < PC_LENGTH(drops); i++)
		PC_FOR_EACH (dropped, result->dropped)
			if (dropped->count && strcmp(dropped->name, drops[i].key) == 0)
				PC_APPEND(arena, *sentences,
				          pc_arena_format(arena, "dropped: %s: %" PRId64,
				                          drops[i].what.text, dropped->count));
}
