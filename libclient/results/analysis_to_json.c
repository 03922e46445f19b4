#include "libclient/results/to_json_fields.h"

static void put_timeline(struct pc_json_writer *json, const struct pc_timeline *timeline)
{
	pc_json_open(json, "timeline", '{');
	pc_json_open(json, "ends_ns", '[');
	PC_FOR_EACH (end, timeline->ends_ns)
		put_integer(json, NULL, *end);
	pc_json_close(json, ']');
	pc_json_open(json, "series", '[');
	PC_FOR_EACH (series, timeline->series) {
		pc_json_open(json, NULL, '{');
		pc_json_text(json, "name", series->name);
		put_text_if_any(json, "unit", series->unit);
		pc_json_open(json, "values", '[');
		PC_FOR_EACH (value, series->values)
			pc_json_amount(json, NULL, *value);
		pc_json_close(json, ']');
		pc_json_close(json, '}');
	}
	pc_json_close(json, ']');
	pc_json_close(json, '}');
}

static void put_conclusions(struct pc_json_writer *json, const struct pc_analysis *analysis)
{
	pc_json_open(json, "summary", '{');
	PC_FOR_EACH (figure, analysis->figures)
		put_amount_if_any(json, figure->name, figure->value);
	pc_json_close(json, '}');
	pc_json_open(json, "findings", '[');
	PC_FOR_EACH (finding, analysis->findings) {
		pc_json_open(json, NULL, '{');
		pc_json_text(json, "cause", finding->cause);
		pc_json_amount(json, "cost", pc_real(finding->cost));
		pc_json_text(json, "title", finding->title);
		pc_json_text(json, "evidence", finding->evidence);
		pc_json_text(json, "advice", finding->advice);
		pc_json_close(json, '}');
	}
	pc_json_close(json, ']');
}

static void put_peak(struct pc_json_writer *json, const struct pc_peak *peak)
{
	pc_json_open(json, "peak", '{');
	put_integer(json, "cpus", peak->cpus);
	pc_json_amount(json, "vector_gflops", pc_real(peak->vector_gflops));
	pc_json_amount(json, "scalar_gflops", pc_real(peak->scalar_gflops));
	pc_json_amount(json, "gb_per_s", pc_real(peak->gb_per_s));
	pc_json_close(json, '}');
}

static void put_threads(struct pc_json_writer *json, struct pc_thread_times threads)
{
	pc_json_open(json, "thread_times", '[');
	PC_FOR_EACH (thread, threads) {
		pc_json_open(json, NULL, '{');
		put_integer(json, "pid", thread->pid);
		put_integer(json, "tid", thread->tid);
		put_integer_unless(json, "rank", thread->rank, PC_UNKNOWN);
		pc_json_text(json, "name", thread->name);
		put_integer(json, "cpu_ns", thread->cpu_ns);
		put_integer(json, "queued_ns", thread->queued_ns);
		put_integer(json, "work_ns", thread->work_ns);
		put_integer(json, "mpi_ns", thread->mpi_ns);
		put_integer(json, "openmp_ns", thread->openmp_ns);
		put_integer(json, "busy_ns", thread->busy_ns);
		put_integer(json, "serial_ns", thread->serial_ns);
		put_integer(json, "team_ns", thread->team_ns);
		pc_json_close(json, '}');
	}
	pc_json_close(json, ']');
}

static void put_inlined(struct pc_json_writer *json, struct pc_call_list calls)
{
	bool has_any = false;

	PC_FOR_EACH (call, calls)
		has_any |= call->is_inlined;
	if (!has_any)
		return;
	pc_json_open(json, "inlined", '[');
	PC_FOR_EACH (call, calls)
		if (call->is_inlined)
			put_integer(json, NULL, call - calls.items);
	pc_json_close(json, ']');
}

static void put_lines(struct pc_json_writer *json, struct pc_lines lines)
{
	if (!lines.size)
		return;
	pc_json_open(json, "lines", '[');
	PC_FOR_EACH (line, lines) {
		pc_json_open(json, NULL, '{');
		pc_json_text(json, "name", line->function);
		pc_json_text(json, "source", line->source);
		put_integer(json, "line", line->number);
		put_integer(json, "self", line->self);
		put_integer(json, "total", line->total);
		pc_json_close(json, '}');
	}
	pc_json_close(json, ']');
}

/* A file's path is long and comes often, so each call only has its index. */
static void put_graph(struct pc_json_writer *json, const struct pc_call_graph *graph)
{
	PC_AUTO(pc_arena_clear) struct pc_arena scratch = { 0 };
	struct pc_map *numbers = NULL;
	struct pc_texts files = { 0 };

	pc_json_open(json, "profile", '{');
	pc_json_text(json, "event", graph->event);
	put_text_if_any(json, "unit", graph->unit);
	put_integer(json, "lost", graph->lost);
	pc_json_open(json, "calls", '[');
	PC_FOR_EACH (call, graph->calls) {
		void **number = pc_map_value(&scratch, &numbers, &call->file, sizeof(call->file));

		if (number && !*number) {
			PC_APPEND(&scratch, files, call->file);
			*number = (void *)(uintptr_t)files.size;
		}
		pc_json_open(json, NULL, '[');
		put_integer(json, NULL, call->caller);
		pc_json_text(json, NULL, call->function);
		put_integer(json, NULL, number ? (intptr_t)*number - 1 : 0);
		put_integer(json, NULL, call->samples);
		put_integer(json, NULL, call->weight);
		pc_json_close(json, ']');
	}
	pc_json_close(json, ']');
	put_texts(json, "files", files);
	put_inlined(json, graph->calls);
	put_lines(json, graph->lines);
	pc_json_close(json, '}');
	json->has_failed |= scratch.has_failed;
}

void pc_analysis_to_json(struct pc_json_writer *json, const struct pc_result *result)
{
	const struct pc_analysis *analysis = result->analysis;

	if (result->timeline.ends_ns.size)
		put_timeline(json, &result->timeline);
	if (!analysis)
		return;

	pc_json_open(json, "analysis", '{');
	if (analysis->figures.size)
		put_conclusions(json, analysis);
	if (!pc_result_is_merge(result) && !result->usage.size) {
		pc_json_text(json, "cpu", analysis->cpu_name);
		pc_json_text(json, "allowed_cpus", analysis->allowed_cpus);
		if (analysis->cpu_quota > 0)
			pc_json_amount(json, "cpu_quota", pc_real(analysis->cpu_quota));
		put_integer(json, "kernel_ns", analysis->kernel_ns);
		if (analysis->peak.cpus)
			put_peak(json, &analysis->peak);
		put_threads(json, analysis->threads);
		put_graph(json, &analysis->graph);
	}
	pc_json_close(json, '}');
}
