#include "libclient/results/analysis.h"

#include <string.h>

struct pc_analysis *pc_analysis_new(struct pc_arena *arena)
{
	struct pc_analysis *analysis = PC_NEW(arena, struct pc_analysis);

	if (analysis)
		analysis->cpu_name = analysis->allowed_cpus = analysis->graph.event =
			analysis->graph.unit = "";
	return analysis;
}

int32_t pc_call_graph_enter(struct pc_arena *arena, struct pc_call_graph *graph,
                            struct pc_call call)
{
	call.function = pc_arena_text(arena, call.function);
	call.file = pc_arena_text(arena, call.file);
	call.samples = call.weight = 0;

	intptr_t key[] = { call.caller, call.is_inlined, (intptr_t)call.function,
		           (intptr_t)call.file };
	void **number = pc_map_value(arena, &graph->index, key, sizeof(key)); /* index + 1 */

	if (!number || !PC_RESERVE(arena, graph->calls, graph->calls.size + 1UL))
		return -1;
	if (!*number) {
		PC_APPEND(arena, graph->calls, call);
		*number = (void *)(uintptr_t)graph->calls.size;
	}
	return (int32_t)(uintptr_t)*number - 1;
}

void pc_call_graph_add_line(struct pc_arena *arena, struct pc_call_graph *graph,
                            struct pc_line line)
{
	line.function = pc_arena_text(arena, line.function);
	line.source = pc_arena_text(arena, line.source);

	int64_t key[] = { (intptr_t)line.function, (intptr_t)line.source, line.number };
	void **number = pc_map_value(arena, &graph->line_index, key, sizeof(key)); /* index + 1 */

	if (number && *number) {
		struct pc_line *sum = &graph->lines.items[(uintptr_t)*number - 1];

		sum->self = pc_add_up_to_limit(sum->self, line.self);
		sum->total = pc_add_up_to_limit(sum->total, line.total);
	} else if (number && PC_RESERVE(arena, graph->lines, graph->lines.size + 1UL)) {
		PC_APPEND(arena, graph->lines, line);
		*number = (void *)(uintptr_t)graph->lines.size;
	}
}

void pc_call_graph_add(struct pc_arena *arena, struct pc_call_graph *sum,
                       const struct pc_call_graph *graph)
{
	PC_AUTO(free) int32_t *indexes = calloc(graph->calls.size + 1UL, sizeof(*indexes));

	arena->has_failed |= !indexes;
	sum->event = graph->event;
	sum->unit = graph->unit;
	sum->lost = pc_add_up_to_limit(sum->lost, graph->lost);
	PC_FOR_EACH (line, graph->lines)
		pc_call_graph_add_line(arena, sum, *line);
	for (size_t i = 0; indexes && i < graph->calls.size; i++) {
		struct pc_call call = graph->calls.items[i];

		call.caller = call.caller < 0 ? -1 : indexes[call.caller];
		indexes[i] = pc_call_graph_enter(arena, sum, call);
		if (indexes[i] < 0)
			return;

		struct pc_call *total = &sum->calls.items[indexes[i]];
		total->samples = pc_add_up_to_limit(total->samples, call.samples);
		total->weight = pc_add_up_to_limit(total->weight, call.weight);
	}
}

struct pc_series *pc_timeline_series(struct pc_arena *arena, struct pc_timeline *timeline,
                                     const char *name, const char *unit)
{
	size_t index = 0;

	while (index < timeline->series.size &&
	       strcmp(timeline->series.items[index].name, name) != 0)
		index++;
	if (index == timeline->series.size)
		PC_APPEND(arena, timeline->series,
		          (struct pc_series){ .name = pc_arena_text(arena, name),
		                              .unit = pc_arena_text(arena, unit) });

	struct pc_series *series = arena->has_failed ? NULL : &timeline->series.items[index];
	while (series && series->values.size < timeline->ends_ns.size && !arena->has_failed)
		PC_APPEND(arena, series->values, PC_NO_AMOUNT);
	return arena->has_failed ? NULL : series;
}
