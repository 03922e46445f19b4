/*
 * What "perf stat" prints with -x and with -j, field for field, as of perf 6.1. Both have a line
 * for each count. Their fields cannot say that a value is partial, so -x adds a comment, and -j two
 * keys.
 */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli/event_plan.h"
#include "cli/output/human.h"
#include "cli/output/output.h"
#include "cli/output/perf_ratios.h"
#include "libclient/results/json_writer.h"

struct line {
	const struct output *output;
	const struct pc_result *result;
	bool is_json, has_fields;
};

static void begin_field(struct line *line, const char *key)
{
	FILE *stream = line->output->stream;

	if (line->is_json)
		fprintf(stream, "%s\"%s\" : ", line->has_fields ? ", " : "{", key);
	else if (line->has_fields)
		fputs(line->output->perf->separator, stream);
	line->has_fields = true;
}

static void put_text(struct line *line, const char *key, const char *text)
{
	struct pc_json_writer json = { .stream = line->output->stream };

	begin_field(line, key);
	if (line->is_json)
		pc_json_text(&json, NULL, text);
	else
		put_safe(text, json.stream);
	if (json.has_failed)
		output_lacks_memory();
}

/* -x has no quotes, and a thread or a cgroup may be given any name. */
static void put_name(struct line *line, const char *key, const char *name)
{
	PC_AUTO(free) char *copy = strdup(name);

	if (!copy) {
		output_lacks_memory();
		return;
	}
	for (char *at = copy; !line->is_json && (at = strstr(at, line->output->perf->separator));)
		*at++ = '_';
	put_text(line, key, copy);
}

static void put_number(struct line *line, const char *key, struct phrase number)
{
	begin_field(line, key);
	fputs(number.text, line->output->stream);
}

static void put_place(struct line *line, const struct pc_share *share)
{
	const struct pc_result *result = line->result;
	uint64_t ns = (uint64_t)result->time_ns;

	if (ns)
		put_number(line, "interval",
		           phrase("%*" PRIu64 ".%09" PRIu64, line->is_json ? 0 : 6,
		                  ns / PC_NS_PER_S, ns % PC_NS_PER_S));
	if (share && result->breakdown == PC_PER_CPU)
		put_text(line, "cpu", phrase("%s%d", line->is_json ? "" : "CPU", share->id).text);
	else if (share)
		put_name(line, "thread",
		         phrase("%s-%d",
		                share->name ? share->name
		                : share->id ? ""
		                            : "others",
		                share->id)
		                 .text);
}

static bool is_unsupported(const struct perf_style *perf, const struct pc_count *count)
{
	PC_FOR_EACH (name, perf->unsupported)
		if (strcmp(*name, count->event->name) == 0)
			return true;
	return false;
}

static void put_value(struct line *line, const struct pc_count *count)
{
	bool is_clock =
		strcmp(count->event->unit, "ns") == 0 && !time_event_named(count->event->name);
	double value = pc_amount_to_double(count->value) / (is_clock ? PC_NS_PER_MS : 1);
	struct phrase text = phrase("%.*f", line->is_json ? 6 : 2, value);

	if (!count->value.kind)
		text = phrase(is_unsupported(line->output->perf, count) ? "<not supported>"
		                                                        : "<not counted>");
	else if (count->value.kind == PC_AMOUNT_WHOLE && !is_clock)
		text = phrase("%" PRId64 "%s", count->value.whole, line->is_json ? ".000000" : "");
	put_text(line, "counter-value", text.text);
	put_text(line, "unit", is_clock ? "msec" : count->event->unit);
}

/* What perf calls the variance is the standard error of the mean, as a percentage of that. */
static void put_variance(struct line *line, const struct pc_count *count)
{
	struct pc_amount percent =
		pc_real(100 * pc_amount_to_double(count->details->stddev) /
	                sqrt((double)line->result->runs) / pc_amount_to_double(count->value));

	put_number(line, "variance",
	           phrase("%.2f%s", pc_amount_to_double(percent), line->is_json ? "" : "%"));
}

static void put_metric(struct line *line, struct perf_ratio metric)
{
	put_number(line, "metric-value",
	           metric.value.kind || line->is_json
	                   ? phrase("%.*f", line->is_json ? 6 : metric.decimals,
	                            pc_amount_to_double(metric.value))
	                   : (struct phrase){ "" });
	put_name(line, "metric-unit", metric.value.kind ? metric.unit : "");
}

/* Whoever reads a file with a parser sees no comment in it, and so is told on stderr too. */
static void warn_once(const struct output *output, const char *text)
{
	struct perf_style *perf = output->perf;
	void **said = pc_map_value(&perf->arena, &perf->warnings, text, strlen(text));

	if (output->stream != stderr && !(said && *said))
		say("%s", text);
	if (said)
		*said = perf;
}

static void put_comment(FILE *stream, const char *text)
{
	fputs("# ", stream);
	put_line(text, stream);
}

static void note_once(const struct output *output, const char *text)
{
	struct perf_style *perf = output->perf;

	if (output->stream == stderr) {
		void **known = pc_map_value(&perf->arena, &perf->notes, text, strlen(text));

		if (!known || !*known)
			put_comment(stderr, text);
		if (known)
			*known = perf;
	}
	warn_once(output, text);
}

static void end_line(struct line *line, const char *name, const struct pc_accuracy *accuracy)
{
	/* The percentage shows that a value is estimated, unless there is another reason. */
	bool is_doubtful = accuracy->status == PC_PARTIAL ||
	                   (accuracy->status == PC_ESTIMATED && *accuracy->reason);
	const char *status = pc_status_name(accuracy->status);

	if (is_doubtful && line->is_json) {
		put_text(line, "status", status);
		put_text(line, "reason", accuracy->reason);
	}
	fputs(line->is_json ? "}\n" : "\n", line->output->stream);
	if (!is_doubtful)
		return;

	struct phrase warning =
		phrase("%s is %s: %s", pc_quote(name).text, status, accuracy->reason);
	if (!line->is_json && accuracy->status == PC_PARTIAL)
		put_comment(line->output->stream, warning.text);
	else if (!line->is_json)
		note_once(line->output, warning.text);
	warn_once(line->output, warning.text);
}

static void print_count(struct line line, const struct pc_share *share, struct pc_counts all,
                        size_t row)
{
	const struct pc_result *result = line.result;
	const struct pc_count *count = &all.items[row];
	bool never_ran = !count->value.kind && !count->details->enabled_ns;

	put_place(&line, share);
	put_value(&line, count);
	put_text(&line, "event", count->event->name);
	if (result->target.kind == PC_TARGET_CGROUP)
		put_name(&line, "cgroup",
		         line.output->perf->cgroup ? line.output->perf->cgroup
		                                   : result->target.cgroup);
	if (line.output->perf->has_variance)
		put_variance(&line, count);
	put_number(&line, "event-runtime", phrase("%" PRIu64, count->details->running_ns));
	put_number(&line, "pcnt-running",
	           phrase("%.2f", never_ran ? 100 : 100 * count->accuracy.coverage));
	put_metric(&line, perf_ratio_of(count, all, result->elapsed_ns));
	end_line(&line, count->event->name, &count->accuracy);
}

/* Each has a line of its own, in which the fields of a count are empty. */
static void print_metric(struct line line, const struct pc_share *share,
                         const struct pc_metric *metric)
{
	const struct pc_formula *formula = metric->formula;
	struct phrase unit =
		phrase("%s%s%s", formula->unit, *formula->unit ? "  " : "", formula->name);
	int n_empty = 5 + (line.result->target.kind == PC_TARGET_CGROUP) +
	              line.output->perf->has_variance;

	if (!metric->value.kind)
		return;
	put_place(&line, share);
	for (int i = 0; !line.is_json && i < n_empty; i++)
		begin_field(&line, "");
	put_metric(&line, (struct perf_ratio){ metric->value, unit.text, 3 });
	end_line(&line, formula->name, &metric->accuracy);
}

/* With threads or CPUs there are no totals. A time has just one line, which goes to the first. */
static void print_values(struct line line)
{
	const struct pc_result *result = line.result;

	for (size_t row = 0; row < result->counts.size; row++) {
		if (!result->shares.size ||
		    time_event_named(result->counts.items[row].event->name)) {
			print_count(line, result->shares.size ? *result->shares.items : NULL,
			            result->counts, row);
			continue;
		}
		PC_FOR_EACH (share, result->shares)
			if (row < (*share)->counts.size)
				print_count(line, *share, (*share)->counts, row);
	}
	PC_FOR_EACH (share, result->shares)
		PC_FOR_EACH (metric, (*share)->metrics)
			print_metric(line, *share, metric);
	for (size_t i = 0; !result->shares.size && i < result->metrics.size; i++)
		print_metric(line, NULL, &result->metrics.items[i]);
}

static void write_result(const struct output *output, const struct pc_result *result)
{
	print_values((struct line){ output, result, output->format == &format_perf_json, false });
	PC_FOR_EACH (note, result->notes)
		note_once(output, *note);
	if (result->regions.size)
		note_once(output, "perf's formats have no regions; use --csv or --json for those");
}

const struct format format_perf_csv = { "perf-csv", "", write_result, NULL, true };
const struct format format_perf_json = { "perf-json", "", write_result, NULL, true };
