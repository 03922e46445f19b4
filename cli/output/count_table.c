#include "cli/output/count_table.h"

#include <string.h>

#include "cli/output/metric_rows.h"
#include "cli/output/table.h"

/* Whose values the next rows are. A column that no row fills is left out. */
struct rows {
	table_t *table;
	struct footnotes *footnotes;
	const char *rank, *host, *pid, *id, *name;
};

#define ADD_ROW(rows, ...)                                                            \
	TABLE_ADD((rows)->table, (rows)->rank, (rows)->host, (rows)->pid, (rows)->id, \
	          (rows)->name, __VA_ARGS__)

/* A socket's value covers every mode, and all that ran there. */
static struct phrase mode_of(const char *mode, const char *sockets)
{
	if (!sockets || !*sockets)
		return phrase("%s", mode);
	return phrase("socket%s %s", strpbrk(sockets, ",-") ? "s" : "", sockets);
}

static void add_metric(const struct metric_row *row, const void *data)
{
	const struct pc_metric *metric = row->metric;
	struct spread_cells spread = metric_spread_cells(metric);

	ADD_ROW((const struct rows *)data, row->label.text, row->value.text,
	        deviation_cell(metric->value, metric->stddev).text, SPREAD_CELLS(spread),
	        mode_of("", metric->sockets).text, row->status.text);
}

static void add_values(const struct rows *rows, struct pc_counts counts, struct pc_metrics metrics)
{
	PC_FOR_EACH (count, counts) {
		const struct pc_event *event = count->event;
		struct spread_cells spread = spread_cells(count->details->spread, event->unit);

		ADD_ROW(rows, event->name, human_amount(count->value, event->unit).text,
		        deviation_cell(count->value, count->details->stddev).text,
		        SPREAD_CELLS(spread), mode_of(event->mode, count->details->sockets).text,
		        count_status(count, rows->footnotes).text);
	}
	metric_rows_visit(metrics, rows->footnotes, add_metric, rows);
}

static void add_elapsed(const struct rows *rows, const struct pc_result *result)
{
	struct spread_cells spread = spread_cells(result->elapsed_spread_ns, "ns");

	ADD_ROW(rows, result->usage.size ? "counted time" : "elapsed time",
	        result->is_lost ? "-" : human_duration((double)result->elapsed_ns).text, "",
	        SPREAD_CELLS(spread));
}

/* Each rank's threads together, each process's together, and thread 0 last. */
static int by_process(const void *left, const void *right, void *result)
{
	const struct pc_share *a = *(struct pc_share *const *)left,
			      *b = *(struct pc_share *const *)right;
	const int32_t keys[][2] = { { !a->id, !b->id },
		                    { pc_thread_rank(result, a), pc_thread_rank(result, b) },
		                    { a->pid, b->pid },
		                    { a->id, b->id } };

	for (size_t i = 0; i < PC_LENGTH(keys); i++)
		if (keys[i][0] != keys[i][1])
			return keys[i][0] < keys[i][1] ? -1 : 1;
	return 0;
}

static void add_shares(struct rows rows, const struct pc_result *result)
{
	struct pc_shares shares = { 0 };
	bool has_several_processes = false;

	PC_FOR_EACH (share, result->shares)
		PC_APPEND(rows.footnotes->arena, shares, *share);
	if (shares.size && result->breakdown == PC_PER_THREAD)
		qsort_r(shares.items, shares.size, sizeof(*shares.items), by_process,
		        (void *)result);
	PC_FOR_EACH (share, shares)
		has_several_processes |= (*share)->pid && (*share)->pid != shares.items[0]->pid;

	PC_FOR_EACH (item, shares) {
		const struct pc_share *share = *item;
		int32_t own_rank = pc_thread_rank(result, share);
		struct phrase rank = phrase("%d", own_rank), pid = phrase("%d", share->pid),
			      id = phrase("%d", share->id);

		rows.rank = own_rank != result->rank && own_rank != PC_UNKNOWN ? rank.text : "";
		rows.pid = has_several_processes && share->pid ? pid.text : "";
		rows.id = id.text;
		rows.name = share_name_cell(result, share);
		add_values(&rows, share->counts, share->metrics);
	}
}

static void add_ranks(struct rows rows, const struct pc_result *merge)
{
	PC_FOR_EACH (item, merge->reports) {
		const struct pc_result *report = *item;
		struct phrase rank = phrase("%d", report->rank);

		rows.rank = report->rank == PC_UNKNOWN ? report->file : rank.text;
		if (merge->usage.size && !*merge->host)
			rows.rank = "";
		rows.host = *merge->host ? "" : report->host;
		add_elapsed(&rows, report);
		add_values(&rows, report->counts, report->metrics);
	}
}

void counts_print_table(const struct output *output, const struct pc_result *result,
                        struct footnotes *footnotes)
{
	if (!result->counts.size)
		return;

	AUTO_TABLE *table = table_new(phrase(">RANK,HOST,>PID,>%s,NAME,EVENT,>VALUE,>STDDEV,>%s "
	                                     "MIN,>MEDIAN,>MAX,MODE,STATUS",
	                                     result->breakdown == PC_PER_CPU ? "CPU" : "THREAD",
	                                     result->usage.size ? "NODE" : "RANK")
	                                      .text);
	struct rows rows = { table, footnotes, "", "", "", "", "" };

	if (output->per_thread && pc_result_is_merge(result)) {
		add_ranks(rows, result);
		*(result->usage.size ? &rows.host : &rows.rank) = "all";
	} else if (result->shares.size) {
		add_shares(rows, result);
		rows.id = "all";
	}
	if (result->elapsed_spread_ns.min.kind)
		add_elapsed(&rows, result);
	add_values(&rows, result->counts, result->metrics);
	table_print(table, output->stream);
}
