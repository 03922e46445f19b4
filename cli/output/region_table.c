/* One line for each region: its times, its imbalance, and as many of its values as fit. */
#include "cli/output/region_table.h"

#include <string.h>
#include <sys/param.h>

#include "cli/output/region_rows.h"
#include "cli/output/table.h"
#include "libclient/results/count.h"
#include "libclient/results/spread.h"

enum {
	LONGEST_NAME = 56,
	ROOM_FOR_VALUES = 64, /* characters */
	NARROWEST_VALUE = 9,
};

/* An event's or a metric's. */
struct column {
	const char *name;
	const struct pc_event *event;
};

struct printer {
	struct pc_arena *arena;
	const struct pc_result *result;
	struct footnotes *footnotes;
	struct columns PC_LIST(struct column) columns;
	size_t n_hidden;
	bool has_ranges; /* each event also has its least and its most, of one thread or rank */
	bool has_estimates, has_partials;
	table_t *table;
	struct pc_texts cells;
};

static size_t width_of(const struct column *column)
{
	return MAX(strlen(column->name), NARROWEST_VALUE) + 2;
}

static void add_candidate(struct printer *printer, struct columns *all, struct column column)
{
	PC_FOR_EACH (known, *all)
		if (known->name == column.name && known->event == column.event)
			return;
	PC_APPEND(printer->arena, *all, column);
}

/* Metrics say more than the events behind them, so they come first. */
static struct columns list_candidates(struct printer *printer, const struct region_rows *rows)
{
	struct columns all = { 0 };

	PC_FOR_EACH (row, rows->shown)
		PC_FOR_EACH (metric, (*row)->region->metrics)
			add_candidate(printer, &all,
			              (struct column){ metric->formula->name, NULL });
	PC_FOR_EACH (row, rows->shown)
		PC_FOR_EACH (count, (*row)->region->counts)
			add_candidate(printer, &all,
			              (struct column){ count->event->name, count->event });
	return all;
}

static void choose_columns(struct printer *printer, const struct region_rows *rows,
                           const char *sort)
{
	struct columns all = list_candidates(printer, rows);
	size_t width = 0, n_events = 0;

	PC_FOR_EACH (column, all) {
		width += width_of(column);
		n_events += column->event != NULL;
		if (width <= ROOM_FOR_VALUES || column == all.items ||
		    (sort && strcasecmp(sort, column->name) == 0))
			PC_APPEND(printer->arena, printer->columns, *column);
	}
	printer->n_hidden = all.size - printer->columns.size;
	printer->has_ranges = width + n_events * 2 * (NARROWEST_VALUE + 1) <= ROOM_FOR_VALUES;
}

static void put(struct printer *printer, const char *cell)
{
	PC_APPEND(printer->arena, printer->cells, pc_arena_text(printer->arena, cell));
}

static void put_value(struct printer *printer, struct phrase value,
                      const struct pc_accuracy *accuracy)
{
	bool is_explained = accuracy->status >= PC_PARTIAL && *accuracy->reason;

	printer->has_estimates |= accuracy->status == PC_ESTIMATED;
	printer->has_partials |= accuracy->status == PC_PARTIAL;
	put(printer, phrase("%s%s%s", status_mark(accuracy->status), value.text,
	                    is_explained ? phrase(" [%zu]", footnote_number(printer->footnotes,
	                                                                    accuracy->reason))
	                                           .text
	                                 : "")
	                     .text);
}

static void put_metric(struct printer *printer, const struct pc_region *region, const char *name)
{
	PC_FOR_EACH (metric, region->metrics) {
		if (metric->formula->name == name && region->calls.finished) {
			put_value(printer, human_metric(metric->value, metric->formula->unit),
			          &metric->accuracy);
			return;
		}
	}
	put(printer, "-");
}

static void put_count(struct printer *printer, const struct pc_region *region,
                      const struct pc_event *event)
{
	const struct pc_count *count =
		region->calls.finished ? pc_counts_find(region->counts, event, 0) : NULL;
	struct spread_cells range = { 0 };

	if (count)
		put_value(printer, human_amount(count->value, event->unit), &count->accuracy);
	else
		put(printer, "-");
	if (!printer->has_ranges)
		return;
	if (count && region->shares.size > 1)
		range = spread_cells(pc_spread_of_count(printer->arena, region->shares, event, 0),
		                     event->unit);
	put(printer, range.min.text);
	put(printer, range.max.text);
}

static struct phrase percent(double share)
{
	return phrase("%.1f%%", 100 * share);
}

static void add_line(struct printer *printer, const char *label, const struct pc_region_time *time)
{
	const struct pc_region *region = time->region;
	int64_t threads = pc_result_is_merge(printer->result) ? region->shares.size : time->threads;
	bool is_timed = region->calls.finished || region->calls.open_ns;

	printer->cells.size = 0;
	put(printer, label);
	put(printer, human_integer((uint64_t)region->calls.finished).text);
	put(printer, threads > 1 ? human_integer((uint64_t)threads).text : "");
	put(printer, is_timed ? human_duration(time->time_ns).text : "-");
	put(printer,
	    region->longest_stddev_ns.kind && time->time_ns > 0
	            ? percent(pc_amount_to_double(region->longest_stddev_ns) / time->time_ns).text
	            : "");
	put(printer, is_timed && printer->result->elapsed_ns ? percent(time->share).text : "");
	put(printer, is_timed && time->self_ns >= 0 ? human_duration(time->self_ns).text : "");
	put(printer, time->has_imbalance ? percent(time->imbalance).text : "");
	put(printer, time->imbalance >= LEAST_NAMED_IMBALANCE
	                     ? region_slowest(printer->result, region).text
	                     : "");
	PC_FOR_EACH (column, printer->columns) {
		if (column->event)
			put_count(printer, region, column->event);
		else
			put_metric(printer, region, column->name);
	}
	put(printer, region_unfinished(&region->calls).text);
	PC_APPEND(printer->arena, printer->cells, NULL);
	if (!printer->arena->has_failed)
		table_add(printer->table, printer->cells.items);
}

static void add_share(struct printer *printer, const struct pc_path *path,
                      const struct pc_share *share)
{
	struct pc_region part = { .calls = share->calls,
		                  .counts = share->counts,
		                  .metrics = share->metrics };
	struct pc_region_time time = { .region = &part, .self_ns = -1 };

	time.time_ns = pc_amount_to_double(part.calls.longest_ns) +
	               (double)part.calls.open_ns / (double)MAX(1, part.calls.open);
	time.share = time.time_ns / (double)MAX(1, printer->result->elapsed_ns);
	add_line(printer, region_share_label(printer->result, path, share).text, &time);
}

static table_t *new_table(const struct printer *printer)
{
	table_t *table =
		table_new(phrase("REGION,>CALLS,>%s,>TIME,>STDDEV,>SHARE,>SELF,>IMBALANCE,SLOWEST",
	                         pc_result_is_merge(printer->result) ? "RANKS" : "THREADS")
	                          .text);

	PC_FOR_EACH (column, printer->columns) {
		table_add_column(table, column->name, true);
		if (column->event && printer->has_ranges) {
			table_add_column(table, "MIN", true);
			table_add_column(table, "MAX", true);
		}
	}
	table_add_column(table, "NOTE", false);
	return table;
}

static void print_lines(const struct output *output, const struct pc_result *result,
                        const struct region_rows *rows, struct footnotes *footnotes)
{
	struct printer printer = { .arena = footnotes->arena,
		                   .result = result,
		                   .footnotes = footnotes };

	choose_columns(&printer, rows, output->regions.sort);
	AUTO_TABLE *table = printer.table = new_table(&printer);
	PC_FOR_EACH (row, rows->shown) {
		const struct pc_region *region = (*row)->region;

		add_line(&printer, region_label(region->path, LONGEST_NAME).text, *row);
		for (size_t i = 0; output->per_thread && i < region->shares.size; i++)
			add_share(&printer, region->path, region->shares.items[i]);
	}
	table_print(table, output->stream);

	if (printer.has_estimates)
		fputs("~ marks an estimate; --full shows its coverage and margin.\n",
		      output->stream);
	if (printer.has_partials)
		fputs("* marks a partial value.\n", output->stream);
	if (printer.n_hidden)
		fprintf(output->stream, "--full shows %zu more value%s of each region.\n",
		        printer.n_hidden, pc_plural(printer.n_hidden));
}

void regions_print_table(const struct output *output, const struct pc_result *result,
                         struct footnotes *footnotes)
{
	const struct region_view *view = &output->regions;
	struct region_rows rows = region_rows_choose(footnotes->arena, result, view);

	if (view->is_full)
		region_rows_print_in_full(output, result, &rows, footnotes);
	else
		print_lines(output, result, &rows, footnotes);

	if (rows.n_folded)
		fprintf(output->stream,
		        "%zu region%s under %g%% of the run %s folded away; --fold 0 shows all.\n",
		        rows.n_folded, pc_plural(rows.n_folded), rows.fold_percent,
		        rows.n_folded == 1 ? "is" : "are");
	else if (!rows.shown.size && result->regions.size && view->filter)
		fprintf(output->stream, "No region's name holds '%s'.\n",
		        pc_quote(view->filter).text);
}
