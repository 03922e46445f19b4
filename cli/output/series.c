#include "cli/output/series.h"

#include <string.h>
#include <sys/param.h>

#include "cli/output/heading.h"
#include "cli/output/table_cells.h"

/* The header is printed before any large value is known, so these leave room for one. */
enum {
	TIME_WIDTH = sizeof("99999.999 s") - 1,
	ID_WIDTH = sizeof("4194304") - 1,
	COUNT_WIDTH = sizeof("999,999,999,999") - 1,
	METRIC_WIDTH = sizeof("999,999,999") - 1,
};

static void add_once(struct pc_arena *arena, struct pc_texts *texts, const char *text)
{
	text = pc_arena_text(arena, text);
	PC_FOR_EACH (known, *texts)
		if (*known == text)
			return;
	PC_APPEND(arena, *texts, text);
}

/* The place after each value is for its mark. No line ends with a space. */
struct line {
	FILE *stream;
	int spaces;
};

static int width_of(const char *text)
{
	int width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

static void put_cell(struct line *line, const char *text, int width, char mark)
{
	struct pc_quoted safe = pc_quote(text);

	fprintf(line->stream, "%*s%s", line->spaces + MAX(0, width - width_of(safe.text)), "",
	        safe.text);
	if (mark)
		fputc(mark, line->stream);
	line->spaces = mark ? 1 : 2;
}

static struct series_column column_for(struct series *series, const char *name, const char *unit,
                                       int width)
{
	width = strcmp(unit, "ns") == 0 ? TIME_WIDTH : width + (*unit ? 1 + width_of(unit) : 0);
	return (struct series_column){ pc_arena_text(&series->arena, name),
		                       MAX(width, width_of(pc_quote(name).text)) };
}

static void print_header(struct series *series, const struct pc_result *first)
{
	struct line line = { series->output->stream, 0 };

	PC_FOR_EACH (count, first->counts)
		PC_APPEND(&series->arena, series->events,
		          column_for(series, count->event->name, count->event->unit, COUNT_WIDTH));
	PC_FOR_EACH (metric, first->metrics)
		PC_APPEND(&series->arena, series->metrics,
		          column_for(series, metric->formula->name, metric->formula->unit,
		                     *metric->formula->unit == '%' ? sizeof("100.000") - 1
		                                                   : METRIC_WIDTH));

	fputs(series->output->n_written ? "\n" : "", line.stream);
	put_line(heading_title(first).text, line.stream);
	fputc('\n', line.stream);
	put_cell(&line, "TIME", TIME_WIDTH, 0);
	if (series->has_shares)
		put_cell(&line, first->breakdown == PC_PER_CPU ? "CPU" : "THREAD", ID_WIDTH, 0);
	PC_FOR_EACH (column, series->events)
		put_cell(&line, column->name, column->width, 0);
	PC_FOR_EACH (column, series->metrics)
		put_cell(&line, column->name, column->width, 0);
	fputc('\n', line.stream);
}

static void put_value(struct series *series, struct line *line, const struct series_column *column,
                      struct phrase value, const struct pc_accuracy *accuracy)
{
	static const char *const marks[] = { "", "~", "*", "-" };
	const char *mark = marks[accuracy->status];

	put_cell(line, value.text, column->width, *mark == '-' ? '\0' : *mark);
	if (*mark)
		add_once(&series->arena, &series->remarks,
		         pc_arena_format(&series->arena, "%s %s%s%s", mark,
		                         pc_status_name(accuracy->status),
		                         *accuracy->reason ? ": " : "", accuracy->reason));
}

/* A session keeps its events and metrics, so only an edited file has one in another place. */
static void put_values(struct series *series, struct line *line, const struct pc_share *values)
{
	static const struct pc_accuracy missing = { PC_NOT_COUNTED, 0, "" };

	for (size_t i = 0; i < series->events.size; i++) {
		const struct series_column *column = &series->events.items[i];
		const struct pc_count *count =
			i < values->counts.size ? &values->counts.items[i] : NULL;

		if (count && strcmp(count->event->name, column->name) == 0)
			put_value(series, line, column,
			          human_amount(count->value, count->event->unit), &count->accuracy);
		else
			put_value(series, line, column, phrase("-"), &missing);
	}
	for (size_t i = 0; i < series->metrics.size; i++) {
		const struct series_column *column = &series->metrics.items[i];
		const struct pc_metric *metric =
			i < values->metrics.size ? &values->metrics.items[i] : NULL;

		if (metric && strcmp(metric->formula->name, column->name) == 0)
			put_value(series, line, column,
			          human_metric(metric->value, metric->formula->unit),
			          &metric->accuracy);
		else
			put_value(series, line, column, phrase("-"), &missing);
	}
}

static void print_line(struct series *series, const struct pc_result *interval, const char *id,
                       const char *name, const struct pc_share *values)
{
	struct line line = { series->output->stream, 0 };
	int32_t rank = pc_thread_rank(interval, values);

	put_cell(&line, phrase("%.3f s", (double)interval->time_ns / PC_NS_PER_S).text, TIME_WIDTH,
	         0);
	if (id)
		put_cell(&line, id, ID_WIDTH, 0);
	put_values(series, &line, values);
	if (*name)
		put_cell(&line, name, 0, 0);
	if (rank != interval->rank && rank != PC_UNKNOWN)
		put_cell(&line, phrase("rank %d", rank).text, 0, 0);
	fputc('\n', line.stream);
}

/* Or each thread that has exited would have a line for ever. */
static bool is_idle_thread(const struct pc_result *interval, const struct pc_share *share)
{
	PC_FOR_EACH (count, share->counts)
		if (count->accuracy.status != PC_EXACT || pc_amount_to_double(count->value) != 0)
			return false;
	return interval->breakdown == PC_PER_THREAD;
}

static void print_interval(struct series *series, const struct pc_result *interval)
{
	if (!series->n_intervals++) {
		series->has_shares = interval->shares.size || series->output->per_thread;
		print_header(series, interval);
	}
	PC_FOR_EACH (share, interval->shares)
		if (series->has_shares && !is_idle_thread(interval, *share))
			print_line(series, interval, phrase("%d", (*share)->id).text,
			           share_name_cell(interval, *share), *share);
	print_line(series, interval, series->has_shares ? "all" : NULL, "",
	           &(struct pc_share){ .counts = interval->counts, .metrics = interval->metrics });

	PC_FOR_EACH (note, interval->notes)
		add_once(&series->arena, &series->notes, *note);
	series->elapsed_ns = pc_add_up_to_limit(series->elapsed_ns, interval->elapsed_ns);
	series->output->n_written++;
}

/* What is left of the last interval without its values goes by the usual way. */
static int print_end(struct series *series, const struct pc_result *last)
{
	struct output output = *series->output;
	struct pc_result rest = *last;

	fputs(series->remarks.size ? "\n" : "", output.stream);
	PC_FOR_EACH (remark, series->remarks)
		put_line(*remark, output.stream);

	rest.counts = (struct pc_counts){ 0 };
	rest.notes = series->notes;
	rest.elapsed_ns = series->elapsed_ns;
	rest.time_ns = 0;
	output.is_series = true;
	return output_result(&output, &rest);
}

int series_print(struct series *series, const struct pc_result *interval, bool is_last)
{
	struct output *output = series->output;

	if (output->format != &format_table || output->regions.is_full)
		return output_result(output, interval);

	int r = pc_arena_check(interval->arena);
	if (r < 0)
		return r;
	print_interval(series, interval);
	r = pc_arena_check(&series->arena);
	if (r < 0)
		return r;
	return is_last ? print_end(series, interval) : output_finish(output->stream);
}
