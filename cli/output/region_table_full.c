/* The table of --full, with a row for each value of each region. */
#include "cli/output/metric_rows.h"
#include "cli/output/region_rows.h"
#include "cli/output/table.h"
#include "libclient/results/spread.h"

struct printer {
	table_t *table;
	struct footnotes *footnotes;
	const struct pc_result *result;
};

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
	          SPREAD_CELLS(wall), region_unfinished(calls).text);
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

static void add_region(const struct printer *printer, const struct pc_region *region,
                       bool per_thread)
{
	add_rows(printer, region_label(region->path, SIZE_MAX).text, region);
	for (size_t i = 0; per_thread && i < region->shares.size; i++) {
		const struct pc_share *share = region->shares.items[i];
		struct pc_region part = { .calls = share->calls,
			                  .counts = share->counts,
			                  .metrics = share->metrics };

		add_rows(printer, region_share_label(printer->result, region->path, share).text,
		         &part);
	}
}

void region_rows_print_in_full(const struct output *output, const struct pc_result *result,
                               const struct region_rows *rows, struct footnotes *footnotes)
{
	AUTO_TABLE *table =
		table_new(phrase("REGION,>CALLS,>%s,EVENT,>TOTAL,>MIN,>MEDIAN,>MAX,STATUS",
	                         pc_result_is_merge(result) ? "RANKS" : "THREADS")
	                          .text);
	struct printer printer = { table, footnotes, result };

	PC_FOR_EACH (row, rows->shown)
		add_region(&printer, (*row)->region, output->per_thread);
	table_print(table, output->stream);
}
