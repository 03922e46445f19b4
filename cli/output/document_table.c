#include "cli/output/document_table.h"

#include "cli/output/region_table.h"
#include "cli/output/spread.h"
#include "cli/output/status.h"
#include "cli/output/table.h"
#include "libclient/results/fields.h"

static struct phrase origin_of(const json_t *document)
{
	const json_t *reports = json_object_get(document, "reports");
	struct phrase origin =
		phrase("%s", json_object_get(document, "program") ? text_field(document, "program")
	                                                          : "Reports");

	if (reports)
		origin = phrase("%s, %zu reports", origin.text, json_array_size(reports));
	else
		origin = phrase("%s (%s)", origin.text,
		                human_target(json_object_get(document, "target")).text);
	if (json_object_get(document, "job"))
		origin = phrase("%s, job %s", origin.text, text_field(document, "job"));
	if (json_object_get(document, "rank"))
		origin = phrase("%s, rank %lld", origin.text, integer_field(document, "rank"));
	return *text_field(document, "host")
	               ? phrase("%s on %s", origin.text, text_field(document, "host"))
	               : origin;
}

static struct phrase subject_of(const json_t *document)
{
	const json_t *command = json_object_get(document, "command");
	const char *name = text_field(document, "name");
	struct phrase subject = { "" };

	if (json_object_get(document, "watches"))
		return phrase("Job %s%s%s%s", text_field(document, "job"),
		              json_object_get(document, "user") ? " of " : "",
		              text_field(document, "user"),
		              json_is_true(json_object_get(document, "ended")) ? ", which has ended"
		                                                               : "");
	if (json_object_get(document, "reports") ||
	    (!command && json_object_get(document, "program")))
		return origin_of(document);
	if (!command)
		return phrase("Session %lld%s%s%s, %s%s", integer_field(document, "session"),
		              *name ? " (" : "", name, *name ? ")" : "",
		              human_target(json_object_get(document, "target")).text,
		              json_is_true(json_object_get(document, "ended")) ? ", which has gone"
		                                                               : "");

	for (size_t i = 0; i < json_array_size(command); i++)
		subject = phrase("%s%s%s", subject.text, i ? " " : "",
		                 text_of(json_array_get(command, i)));
	if (json_object_get(json_object_get(document, "target"), "pids"))
		return phrase("'%.120s'", subject.text);
	return phrase("%s during '%.120s'", human_target(json_object_get(document, "target")).text,
	              subject.text);
}

static void print_heading(FILE *stream, const json_t *document)
{
	put_safe(subject_of(document).text, stream);
	fprintf(stream, ": %s", human_duration(number_field(document, "elapsed_ns")).text);
	if (json_object_get(document, "time_ns"))
		fprintf(stream, ", up to %s",
		        human_duration(number_field(document, "time_ns")).text);
	if (json_object_get(document, "runs"))
		fprintf(stream, ", mean of %lld runs", integer_field(document, "runs"));
	fputs("\n\n", stream);
}

static struct phrase deviation_of(const json_t *count)
{
	double mean = number_field(count, "value");

	if (!json_object_get(count, "stddev"))
		return phrase("%s", "");
	return phrase("%.2f%%", mean > 0 ? 100 * number_field(count, "stddev") / mean : 0);
}

static void add_counts(table_t *table, const char *where, const json_t *owner, json_t *footnotes)
{
	const json_t *counts = json_object_get(owner, "counts");

	for (size_t i = 0; i < json_array_size(counts); i++) {
		const json_t *count = json_array_get(counts, i);
		struct spread_cells spread =
			spread_cells(json_object_get(count, "spread"), text_field(count, "unit"));

		TABLE_ADD(table, where, text_field(count, "event"),
		          human_amount(json_object_get(count, "value"), text_field(count, "unit"))
		                  .text,
		          deviation_of(count).text, SPREAD_CELLS(spread), text_field(count, "mode"),
		          status_phrase(count, footnotes).text);
	}

	const json_t *metrics = json_object_get(owner, "metrics");
	for (size_t i = 0; i < json_array_size(metrics); i++) {
		const json_t *metric = json_array_get(metrics, i);

		TABLE_ADD(table, where, phrase("= %s", text_field(metric, "name")).text,
		          human_amount(json_object_get(metric, "value"), text_field(metric, "unit"))
		                  .text,
		          "", "", "", "", "", status_phrase(metric, footnotes).text);
	}
}

static void print_counts(FILE *stream, const json_t *document, json_t *footnotes)
{
	const json_t *cpus = json_object_get(document, "cpus");
	const json_t *shares = cpus ? cpus : json_object_get(document, "threads");
	AUTO_TABLE *table =
		table_new(phrase(">%s,EVENT,>VALUE,>STDDEV,>RANK MIN,>MEDIAN,>MAX,MODE,STATUS",
	                         cpus ? "CPU" : "THREAD")
	                          .text);

	for (size_t i = 0; i < json_array_size(shares); i++) {
		const json_t *share = json_array_get(shares, i);

		add_counts(table, phrase("%lld", integer_field(share, cpus ? "cpu" : "tid")).text,
		           share, footnotes);
	}
	add_counts(table, shares ? "all" : "", document, footnotes);
	table_print(table, stream);
}

void document_print_table(FILE *stream, const json_t *document, bool is_first, bool per_thread)
{
	json_auto_t *notes = json_array();
	json_auto_t *footnotes = json_array();

	if (is_first)
		json_array_extend(notes, json_object_get(document, "notes"));
	else
		fputc('\n', stream);
	print_heading(stream, document);
	print_counts(stream, document, footnotes);
	if (json_array_size(json_object_get(document, "counts")) &&
	    json_array_size(json_object_get(document, "regions")))
		fputc('\n', stream);
	regions_print_table(stream, document, per_thread, footnotes);
	regions_add_remarks(document, notes);

	if (json_array_size(footnotes) || json_array_size(notes))
		fputc('\n', stream);
	footnotes_print(stream, footnotes);
	for (size_t i = 0; i < json_array_size(notes); i++) {
		put_safe(text_of(json_array_get(notes, i)), stream);
		fputc('\n', stream);
	}
}
