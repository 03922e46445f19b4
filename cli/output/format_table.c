/* The format for people: a heading, a table of counts, a table of regions, and notes. */
#include <inttypes.h>
#include <string.h>

#include "cli/output/metric_rows.h"
#include "cli/output/output.h"
#include "cli/output/region_table.h"
#include "cli/output/table.h"

static struct phrase origin_of(const struct pc_result *result)
{
	struct phrase origin =
		phrase("%s (%s)", result->program, human_target(&result->target).text);

	if (pc_result_is_merge(result))
		origin = phrase("%s%s%u reports", result->program, *result->program ? ", " : "",
		                result->reports.size);
	if (*result->job)
		origin = phrase("%s, job %s", origin.text, result->job);
	if (result->rank != PC_UNKNOWN)
		origin = phrase("%s, rank %d", origin.text, result->rank);
	return *result->host ? phrase("%s on %s", origin.text, result->host) : origin;
}

static struct phrase command_of(const struct pc_result *result)
{
	struct phrase words = { "" };

	for (size_t i = 0; i < result->command.size; i++)
		words = phrase("%s%s%s", words.text, i ? " " : "", result->command.items[i]);
	if (result->target.kind == PC_TARGET_PROCESS)
		return phrase("'%.120s'", words.text);
	return phrase("%s during '%.120s'", human_target(&result->target).text, words.text);
}

static struct phrase title_of(const struct pc_result *result)
{
	const char *name = result->name;

	if (result->watches.size)
		return phrase("Job %s%s%s%s", result->job, *result->user ? " of " : "",
		              result->user, result->has_ended ? ", which has ended" : "");
	if (result->command.size)
		return command_of(result);
	if (pc_result_is_merge(result) || *result->program)
		return origin_of(result);
	return phrase("Session %" PRIu64 "%s%s%s, %s%s", result->session, *name ? " (" : "", name,
	              *name ? ")" : "", human_target(&result->target).text,
	              result->has_ended ? " (ended)" : "");
}

static void print_heading(FILE *stream, const struct pc_result *result)
{
	put_safe(title_of(result).text, stream);
	fprintf(stream, ": %s", human_duration((double)result->elapsed_ns).text);
	if (result->time_ns)
		fprintf(stream, ", up to %s", human_duration((double)result->time_ns).text);
	if (result->runs)
		fprintf(stream, ", mean of %" PRId64 " runs", result->runs);
	fputs("\n\n", stream);
}

static struct phrase deviation_of(struct pc_amount value, struct pc_amount stddev)
{
	double mean = __builtin_fabs(pc_amount_to_double(value));

	if (!stddev.kind)
		return (struct phrase){ "" };
	return phrase("%.2f%%", mean > 0 ? 100 * pc_amount_to_double(stddev) / mean : 0);
}

/* A socket's value covers every mode, and all that ran there. */
static struct phrase mode_of(const char *mode, const char *sockets)
{
	if (!sockets || !*sockets)
		return phrase("%s", mode);
	return phrase("socket%s %s", strpbrk(sockets, ",-") ? "s" : "", sockets);
}

struct rows_of {
	table_t *table;
	const char *where;
};

static void add_metric(const struct metric_row *row, const void *data)
{
	const struct rows_of *rows = data;

	TABLE_ADD(rows->table, rows->where, row->label.text, row->value.text,
	          deviation_of(row->metric->value, row->metric->stddev).text, "", "", "",
	          mode_of("", row->metric->sockets).text, row->status.text);
}

static void add_values(table_t *table, const char *where, struct pc_counts counts,
                       struct pc_metrics metrics, struct footnotes *footnotes)
{
	PC_FOR_EACH (count, counts) {
		const struct pc_event *event = count->event;
		struct spread_cells spread = spread_cells(count->details->spread, event->unit);

		TABLE_ADD(table, where, event->name, human_amount(count->value, event->unit).text,
		          deviation_of(count->value, count->details->stddev).text,
		          SPREAD_CELLS(spread), mode_of(event->mode, count->details->sockets).text,
		          count_status(count, footnotes).text);
	}
	metric_rows_visit(metrics, footnotes, add_metric, &(struct rows_of){ table, where });
}

static void print_counts(FILE *stream, const struct pc_result *result, struct footnotes *footnotes)
{
	AUTO_TABLE *table =
		table_new(phrase(">%s,EVENT,>VALUE,>STDDEV,>RANK MIN,>MEDIAN,>MAX,MODE,STATUS",
	                         result->breakdown == PC_PER_CPU ? "CPU" : "THREAD")
	                          .text);

	PC_FOR_EACH (share, result->shares)
		add_values(table, phrase("%d", (*share)->id).text, (*share)->counts,
		           (*share)->metrics, footnotes);
	add_values(table, result->shares.size ? "all" : "", result->counts, result->metrics,
	           footnotes);
	table_print(table, stream);
}

static void write_result(const struct output *output, const struct pc_result *result)
{
	PC_AUTO(pc_arena_clear) struct pc_arena scratch = { 0 };
	struct footnotes footnotes = { .arena = &scratch };
	struct pc_texts notes = { 0 };
	FILE *stream = output->stream;

	/* Notes are printed only with the first result of a series. */
	if (output->n_written)
		fputc('\n', stream);
	else
		PC_FOR_EACH (note, result->notes)
			PC_APPEND(&scratch, notes, *note);
	regions_add_remarks(result, &scratch, &notes);

	print_heading(stream, result);
	print_counts(stream, result, &footnotes);
	if (result->counts.size && result->regions.size)
		fputc('\n', stream);
	regions_print_table(output, result, &footnotes);

	if (footnotes.reasons.size || notes.size)
		fputc('\n', stream);
	footnotes_print(stream, &footnotes);
	PC_FOR_EACH (note, notes) {
		put_safe(*note, stream);
		fputc('\n', stream);
	}
	if (scratch.has_failed)
		output_lacks_memory();
}

static void write_listing(const struct output *output, const struct listing *listing)
{
	(void)output;
	listing->print_table(listing->data);
}

const struct format format_table = { "table", "", write_result, write_listing, true };
