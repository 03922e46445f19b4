#include "libclient/results/from_json_fields.h"

static void read_timeline(struct reader *reader, const json_t *object, struct pc_timeline *timeline)
{
	int64_t last_ns = 0;

	FOR_EACH_ITEM (end, list_in(reader, object, "ends_ns")) {
		int64_t end_ns = natural_of(end, INT64_MAX, PC_UNKNOWN);

		require(reader, end_ns >= last_ns, "the times of its timeline go backwards");
		PC_APPEND(reader->arena, timeline->ends_ns, end_ns);
		last_ns = end_ns;
	}
	FOR_EACH_ITEM (item, list_in(reader, object, "series")) {
		const json_t *values = list_in(reader, item, "values");

		require(reader, json_array_size(values) == timeline->ends_ns.size,
		        "a series does not fit its timeline");
		struct pc_series *series = reader->damage
		                                   ? NULL
		                                   : pc_timeline_series(reader->arena, timeline,
		                                                        raw_text_in(item, "name"),
		                                                        raw_text_in(item, "unit"));
		for (size_t i = 0; series && i < series->values.size; i++)
			series->values.items[i] = amount_of(json_array_get(values, i));
	}
}

static struct pc_thread_time read_thread(const struct reader *reader, const json_t *object)
{
	return (struct pc_thread_time){
		.pid = index_in(object, "pid"),
		.tid = index_in(object, "tid"),
		.rank = index_in(object, "rank"),
		.name = text_in(reader, object, "name"),
		.cpu_ns = natural_in(object, "cpu_ns"),
		.queued_ns = natural_in(object, "queued_ns"),
		.work_ns = natural_in(object, "work_ns"),
		.mpi_ns = natural_in(object, "mpi_ns"),
		.openmp_ns = natural_in(object, "openmp_ns"),
		.busy_ns = natural_in(object, "busy_ns"),
		.serial_ns = natural_in(object, "serial_ns"),
		.team_ns = natural_in(object, "team_ns"),
	};
}

static void read_graph(struct reader *reader, const json_t *object, struct pc_call_graph *graph)
{
	const json_t *calls = list_in(reader, object, "calls"),
		     *files = list_in(reader, object, "files");
	PC_AUTO(free) unsigned *depths = calloc(json_array_size(calls) + 1, sizeof(*depths));

	reader->arena->has_failed |= !depths;
	graph->event = text_in(reader, object, "event");
	graph->unit = text_in(reader, object, "unit");
	graph->lost = natural_in(object, "lost");
	FOR_EACH_ITEM (item, calls) {
		int64_t caller = natural_of(json_array_get(item, 0), INT32_MAX, PC_UNKNOWN);
		const char *function = json_string_value(json_array_get(item, 1));
		const char *file = json_string_value(json_array_get(
			files, (size_t)natural_of(json_array_get(item, 2), INT32_MAX, INT32_MAX)));
		bool is_sound = function && file && caller < graph->calls.size &&
		                (!depths || depths[caller + 1] < PC_CALL_DEPTH_MAX);

		require(reader, is_sound, "a call of its profile is not valid");
		if (!is_sound || !depths)
			return;
		depths[graph->calls.size + 1] = depths[caller + 1] + 1;
		PC_APPEND(reader->arena, graph->calls,
		          (struct pc_call){ (int32_t)caller, false,
		                            pc_arena_text(reader->arena, function),
		                            pc_arena_text(reader->arena, file),
		                            natural_of(json_array_get(item, 3), INT64_MAX, 0),
		                            natural_of(json_array_get(item, 4), INT64_MAX, 0) });
	}
	FOR_EACH_ITEM (item, list_in(reader, object, "inlined")) {
		int64_t index = natural_of(item, INT32_MAX, INT32_MAX);

		if (index < graph->calls.size)
			graph->calls.items[index].is_inlined = true;
	}
	FOR_EACH_ITEM (item, list_in(reader, object, "lines"))
		pc_call_graph_add_line(
			reader->arena, graph,
			(struct pc_line){ raw_text_in(item, "name"), raw_text_in(item, "source"),
		                          natural_in(item, "line"), natural_in(item, "self"),
		                          natural_in(item, "total") });
}

void pc_analysis_from_json(struct reader *reader, const json_t *object, struct pc_result *result)
{
	const json_t *saved = json_object_get(object, "analysis");
	const json_t *peak = json_object_get(saved, "peak");

	if (json_object_get(json_object_get(object, "timeline"), "ends_ns"))
		read_timeline(reader, json_object_get(object, "timeline"), &result->timeline);
	if (!json_object_get(saved, "profile") && !json_object_get(saved, "findings"))
		return;

	struct pc_analysis *analysis = result->analysis = pc_analysis_new(reader->arena);
	if (!analysis)
		return;
	analysis->cpu_name = text_in(reader, saved, "cpu");
	analysis->allowed_cpus = text_in(reader, saved, "allowed_cpus");
	analysis->cpu_quota = real_in(saved, "cpu_quota");
	analysis->kernel_ns = natural_in(saved, "kernel_ns");
	analysis->peak =
		(struct pc_peak){ natural_in(peak, "cpus"), real_in(peak, "vector_gflops"),
		                  real_in(peak, "scalar_gflops"), real_in(peak, "gb_per_s") };
	FOR_EACH_ITEM (thread, list_in(reader, saved, "thread_times"))
		PC_APPEND(reader->arena, analysis->threads, read_thread(reader, thread));
	read_graph(reader, json_object_get(saved, "profile"), &analysis->graph);
}

void pc_peak_from_json(const char *path, struct pc_peak *peak)
{
	PC_AUTO(pc_arena_clear) struct pc_arena scratch = { 0 };
	json_t *kept = NULL;

	if (pc_json_load(path, &scratch, &kept) == 0 && natural_in(kept, "version") == 1)
		*peak = (struct pc_peak){ natural_in(kept, "threads"),
			                  real_in(json_object_get(kept, "vector"), "gflops"),
			                  real_in(json_object_get(kept, "scalar"), "gflops"),
			                  real_in(json_object_get(kept, "memory"), "gb_per_s") };
}
