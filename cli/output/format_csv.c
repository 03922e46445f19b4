/* CSV has a row for each value of a result, and for each record or fact of a listing. */
#include <string.h>

#include "cli/output/csv.h"
#include "cli/output/output.h"
#include "cli/output/shell_words.h"
#include "proto/text.h"

/* Columns are only ever added at the end. */
// clang-format off
#define COLUMNS(X) \
	X(event) X(value) X(unit) X(mode) X(status) X(coverage) X(reason) X(stddev) X(tid) X(cpu) \
	X(elapsed_ns) X(time_ns) X(region) X(pid) X(calls) X(open) X(wall_ns) X(min) X(max) \
	X(rank_min) X(rank_median) X(rank_max) X(phase) X(margin) X(metric) X(abandoned) X(dropped) \
	X(session) X(sockets) X(host) X(job) X(rank) X(label) X(command) X(exit_status) X(signal) \
	X(open_ns) X(thread) X(report) X(longest_ns) X(elapsed_stddev_ns) X(wall_stddev_ns)
// clang-format on

#define AS_MEMBER(name) struct field name;
#define AS_CELL(name) row.name,
#define AS_TITLE(name) "," #name

/* It is passed down by value, so that a row has the cells of whatever it belongs to. */
struct row {
	COLUMNS(AS_MEMBER)
};

static struct field text(const char *value)
{
	return field_text(NULL, value);
}

static struct field amount(struct pc_amount value)
{
	return field_amount(NULL, value);
}

static struct field integer(int64_t value)
{
	return field_integer(NULL, value);
}

static void print_cells(FILE *stream, struct row row)
{
	const struct field cells[] = { COLUMNS(AS_CELL) };

	csv_row(stream, cells, PC_LENGTH(cells));
}

static void print_row(FILE *stream, struct row row, const struct pc_accuracy *accuracy)
{
	row.status = text(pc_status_name(accuracy->status));
	row.coverage = amount(pc_real(accuracy->coverage));
	row.reason = text(accuracy->reason);
	print_cells(stream, row);
}

static void set_spread(struct row *row, struct pc_spread spread)
{
	row->rank_min = amount(spread.min);
	row->rank_median = amount(spread.median);
	row->rank_max = amount(spread.max);
}

static void print_count(FILE *stream, struct row row, const struct pc_count *count)
{
	const struct pc_count_details *details = count->details;

	row.event = text(count->event->name);
	row.value = amount(count->value);
	row.unit = text(count->event->unit);
	row.mode = text(count->event->mode);
	row.min = amount(count->min);
	row.max = amount(count->max);
	row.stddev = amount(details->stddev);
	set_spread(&row, details->spread);
	row.margin = field_if(details->margin > 0, amount(pc_real(details->margin)));
	row.sockets = field_if(details->sockets, text(details->sockets));
	print_row(stream, row, &count->accuracy);
}

static void print_values(FILE *stream, struct row row, struct pc_counts counts,
                         struct pc_metrics metrics)
{
	PC_FOR_EACH (count, counts)
		print_count(stream, row, count);
	PC_FOR_EACH (metric, metrics) {
		row.metric = text(metric->formula->name);
		row.value = amount(metric->value);
		row.unit = text(metric->formula->unit);
		row.margin = field_if(metric->margin > 0, amount(pc_real(metric->margin)));
		row.stddev = amount(metric->stddev);
		row.sockets = text(metric->sockets);
		set_spread(&row, metric->spread);
		print_row(stream, row, &metric->accuracy);
	}
}

static void print_usage(FILE *stream, struct row row, struct pc_counts usage)
{
	PC_FOR_EACH (figure, usage) {
		row.metric = text(figure->event->name);
		row.value = amount(figure->value);
		row.unit = text(figure->event->unit);
		set_spread(&row, figure->details->spread);
		print_row(stream, row, &figure->accuracy);
	}
}

static struct row with_calls(struct row row, const struct pc_calls *calls)
{
	row.calls = integer(calls->finished);
	row.open = integer(calls->open);
	row.abandoned = integer(calls->abandoned);
	row.wall_ns = amount(calls->wall_ns);
	row.longest_ns = amount(calls->longest_ns);
	row.open_ns = field_if(calls->open_ns, integer(calls->open_ns));
	return row;
}

static struct field known(int64_t value)
{
	return field_if(value != PC_UNKNOWN, integer(value));
}

static struct row with_thread(struct row row, const struct pc_share *thread)
{
	row.pid = field_if(thread->pid, integer(thread->pid));
	row.tid = integer(thread->id);
	row.thread = field_if(thread->name, text(thread->name));
	if (thread->launch) {
		row.job = text(thread->launch->job);
		row.rank = known(thread->launch->rank);
	}
	return row;
}

/* The cells that all rows of a result or of a report share. */
static struct row row_of(struct pc_arena *arena, const struct pc_result *result)
{
	PC_AUTO(free) char *command = shell_words_join(result->command);

	arena->has_failed |= !command;
	return (struct row){
		.session = field_if(result->session, integer((int64_t)result->session)),
		.host = text(result->host),
		.job = text(result->job),
		.rank = known(result->rank),
		.label = text(result->label),
		.command = text(pc_arena_text(arena, command ? command : "")),
		.exit_status = known(result->exit_status),
		.signal = field_if(result->signal, integer(result->signal)),
	};
}

struct rows PC_LIST(struct row);

/* The names of the path, with a slash between them. The caller frees it. NULL without memory. */
static char *joined(const struct pc_path *path)
{
	size_t size = strlen(path->name) + 1;

	for (const struct pc_path *part = path->parent; part; part = part->parent)
		size += strlen(part->name) + 1;

	char *names = malloc(size), separator = '\0';
	for (const struct pc_path *part = path; names && part;
	     part = part->parent, separator = '/') {
		names[--size] = separator;
		size -= strlen(part->name);
		memcpy(names + size, part->name, strlen(part->name));
	}
	return names;
}

/* A region that counts no event still has its calls and its time. */
static void print_calls(FILE *stream, struct row row, struct pc_counts counts,
                        struct pc_metrics metrics)
{
	if (counts.size || metrics.size)
		print_values(stream, row, counts, metrics);
	else
		print_cells(stream, row);
}

/* Of a merge, the shares are printed if their reports have rows. */
static void print_region(FILE *stream, struct row row, const struct pc_region *region,
                         bool is_of_merge, struct rows reports)
{
	PC_AUTO(free) char *path = joined(region->path);

	if (!path) {
		output_lacks_memory();
		return;
	}
	row.region = text(path);
	row.phase = field_if(region->path->is_phase, field_boolean(NULL, true));
	row.wall_stddev_ns = amount(region->wall_stddev_ns);
	print_calls(stream, with_calls(row, &region->calls), region->counts, region->metrics);
	PC_FOR_EACH (item, region->shares) {
		const struct pc_share *share = *item;

		if (is_of_merge && (uint32_t)share->id >= reports.size)
			continue;
		struct row own = is_of_merge ? reports.items[share->id] : with_thread(row, share);
		own.region = row.region;
		own.phase = row.phase;
		print_calls(stream, with_calls(own, &share->calls), share->counts, share->metrics);
	}
}

static void print_losses(FILE *stream, struct row row, const struct pc_result *result)
{
	PC_FOR_EACH (dropped, result->dropped) {
		row.dropped = text(dropped->name);
		row.calls = integer(dropped->count);
		print_cells(stream, row);
	}
	PC_FOR_EACH (end, result->unmatched_ends) {
		row.dropped = text("unmatched_end");
		row.region = text(end->name);
		row.calls = integer(end->count);
		print_cells(stream, row);
	}
}

static void print_totals(FILE *stream, struct row row, const struct pc_result *result)
{
	row.elapsed_ns = integer(result->elapsed_ns);
	row.elapsed_stddev_ns = amount(result->elapsed_stddev_ns);
	row.time_ns = field_if(result->time_ns, integer(result->time_ns));
	print_values(stream, row, result->counts, result->metrics);
	print_usage(stream, row, result->usage);
	PC_FOR_EACH (item, result->shares) {
		const struct pc_share *share = *item;

		row.cpu = field_if(result->breakdown == PC_PER_CPU, integer(share->id));
		print_values(stream,
		             result->breakdown == PC_PER_CPU ? row : with_thread(row, share),
		             share->counts, share->metrics);
	}
}

static void write_result(const struct output *output, const struct pc_result *result)
{
	PC_AUTO(pc_arena_clear) struct pc_arena scratch = { 0 };
	const struct row row = row_of(&scratch, result);
	struct rows reports = { 0 };

	if (!output->n_written && !output->continues_file)
		fprintf(output->stream, "%s\n", &(COLUMNS(AS_TITLE))[1]);
	print_totals(output->stream, row, result);
	/* Only on request, since scripts add up the rows of a merge. */
	for (size_t i = 0; output->per_thread && i < result->reports.size; i++) {
		struct pc_result report = *result->reports.items[i];
		struct row own = row_of(&scratch, &report);

		own.report = text(report.file);
		report.shares.size = 0;
		print_totals(output->stream, own, &report);
		PC_APPEND(&scratch, reports, own);
	}
	PC_FOR_EACH (region, result->regions)
		print_region(output->stream, row, region, pc_result_is_merge(result), reports);
	print_losses(output->stream, row, result);
	if (scratch.has_failed)
		output_lacks_memory();
}

static void print_fact(FILE *stream, const char *path, struct field value)
{
	csv_row(stream, (struct field[]){ text(path), value }, 2);
}

static void print_target_facts(FILE *stream, const char *path, const struct pc_target_info *target)
{
	const char *const texts[][2] = { { "cgroup", target->cgroup },
		                         { "job", target->job },
		                         { "cpus", target->cpus } };

	print_fact(stream, phrase("%s.kind", path).text, text(pc_target_kind_name(target)));
	for (size_t i = 0; i < target->pids.size; i++)
		print_fact(
			stream,
			phrase(target->kind == PC_TARGET_THREAD ? "%s.tid" : "%s.pids.%zu", path, i)
				.text,
			integer(target->pids.items[i]));
	for (size_t i = 0; i < PC_LENGTH(texts); i++)
		if (*texts[i][1])
			print_fact(stream, phrase("%s.%s", path, texts[i][0]).text,
			           text(texts[i][1]));
}

/* One row for each fact, with a key such as "caches.0.size_bytes". */
static void print_facts(FILE *stream, const char *prefix, struct fields fields)
{
	for (size_t i = 0; i < fields.size; i++) {
		const struct field *field = &fields.items[i];
		struct phrase path = field->key ? phrase("%s%s", prefix, field->key)
		                                : phrase("%s%zu", prefix, i);

		if (field->kind == FIELD_RECORD || field->kind == FIELD_LIST)
			print_facts(stream, phrase("%s.", path.text).text, field->fields);
		else if (field->kind == FIELD_TARGET)
			print_target_facts(stream, path.text, field->target);
		else if (field->kind != FIELD_ABSENT)
			print_fact(stream, path.text, *field);
	}
}

static void write_listing(const struct output *output, const struct listing *listing)
{
	if (listing->root.kind == FIELD_RECORD) {
		fputs("key,value\n", output->stream);
		print_fact(output->stream, "version", integer(PC_DOCUMENT_VERSION));
		print_facts(output->stream, "", listing->root.fields);
		return;
	}
	fprintf(output->stream, "%s\n", listing->columns);
	PC_FOR_EACH (record, listing->root.fields)
		csv_row(output->stream, record->fields.items, record->fields.size);
}

const struct format format_csv = { "csv", "print CSV", write_result, write_listing, false };
