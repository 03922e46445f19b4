#include "cli/profile/call_graph.h"

#include <string.h>

#include "cli/profile/flat.h"
#include "proto/error.h"

/* Of a line's own share and of its total. The rest would outweigh all else in a saved analysis. */
#define LEAST_SELF_KEPT 0.001
#define LEAST_TOTAL_KEPT 0.01

static void add_lines(struct pc_arena *arena, struct pc_call_graph *graph,
                      const struct stacks *stacks)
{
	PC_AUTO(flat_profile_clear)
	struct flat_profile flat = { .stacks = stacks, .grouping = BY_LINE };

	arena->has_failed |= flat_profile_compute(&flat) < 0;
	for (size_t i = 0; i < flat.all.count; i++) {
		const struct overhead *row = &flat.all.items[i];

		if (row->place.line &&
		    (row->self_share >= LEAST_SELF_KEPT ||
		     (row->total_share >= LEAST_TOTAL_KEPT && !row->only_starts)))
			pc_call_graph_add_line(arena, graph,
			                       (struct pc_line){ row->place.function.name,
			                                         row->place.source, row->place.line,
			                                         (int64_t)row->self,
			                                         (int64_t)row->total });
	}
}

void call_graph_add_stacks(struct pc_arena *arena, struct pc_call_graph *graph,
                           const struct stacks *stacks)
{
	graph->event = pc_arena_text(arena, stacks->event ? stacks->event : "");
	graph->unit = pc_arena_text(arena, stacks->unit ? stacks->unit : "");
	graph->lost += (int64_t)stacks->lost;
	add_lines(arena, graph, stacks);
	for (size_t i = 0; i < stacks->count; i++) {
		const struct stack *stack = &stacks->items[i];
		int32_t call = -1;

		for (size_t level = 0; level < stack->depth; level++) {
			const struct frame *frame = stacks_frame_at(stacks, stack, level);

			call = pc_call_graph_enter(
				arena, graph,
				(struct pc_call){ .caller = call,
			                          .is_inlined = frame->is_inlined,
			                          .function = frame->function.name,
			                          .file = frame->function.file });
		}
		if (call < 0)
			return;
		graph->calls.items[call].samples += (int64_t)stack->samples;
		graph->calls.items[call].weight += (int64_t)stack->weight;
	}
}

struct pc_call_graph call_graph_of_result(const struct pc_result *result)
{
	struct pc_call_graph sum = { .event = "", .unit = "" };

	if (result->analysis && !pc_result_is_merge(result))
		return result->analysis->graph;
	PC_FOR_EACH (report, result->reports)
		if ((*report)->analysis)
			pc_call_graph_add(result->arena, &sum, &(*report)->analysis->graph);
	return sum;
}

uint64_t call_graph_cut_samples(struct pc_arena *arena, const struct pc_call_graph *graph)
{
	bool *is_cut = pc_arena_alloc(arena, graph->calls.size + 1UL);
	int64_t samples = 0;

	for (size_t i = 0; is_cut && i < graph->calls.size; i++) {
		const struct pc_call *call = &graph->calls.items[i];

		is_cut[i] = call->caller < 0 ? function_is_cut_mark(call->function)
		                             : is_cut[call->caller];
		samples = pc_add_up_to_limit(samples, is_cut[i] ? call->samples : 0);
	}
	return (uint64_t)samples;
}

static int add_stack(const struct pc_call_graph *graph, size_t innermost, const size_t *frames,
                     size_t thread, struct stacks *stacks)
{
	const struct pc_call *call = &graph->calls.items[innermost];
	struct stack stack = { (uint64_t)call->samples, (uint64_t)call->weight, thread, 0, NULL };
	size_t ids[PC_CALL_DEPTH_MAX];

	if (!stacks_can_add(stacks, &stack))
		return pc_fail(-EINVAL,
		               "the profile is damaged: its samples are too many to add up");
	for (ptrdiff_t at = (ptrdiff_t)innermost; at >= 0 && stack.depth < PC_LENGTH(ids);
	     at = graph->calls.items[at].caller)
		ids[stack.depth++] = frames[at];
	return stacks_add(stacks, stack, ids);
}

int call_graph_to_stacks(const struct pc_call_graph *graph, struct stacks *stacks)
{
	PC_AUTO(free) size_t *frames = calloc(graph->calls.size + 1UL, sizeof(*frames));
	size_t thread = 0;

	if (!frames)
		return pc_fail_no_memory();
	stacks->has_analysis = true;
	stacks->lost += (uint64_t)graph->lost;

	int r = stacks_add_thread(
		stacks, (struct sampled_thread){ "", NO_THREAD_ID, NO_THREAD_ID, NULL }, &thread);
	for (size_t i = 0; r == 0 && i < graph->calls.size; i++) {
		const struct pc_call *call = &graph->calls.items[i];

		r = stacks_add_function(stacks, (struct function){ call->function, call->file },
		                        call->is_inlined, &frames[i]);
		if (r == 0 && (call->samples || call->weight))
			r = add_stack(graph, i, frames, thread, stacks);
	}
	return r;
}

const char *call_function_name(const struct pc_call *call)
{
	const char *file = basename(call->file);
	bool is_bracketed = *call->function == '[';
	const char *name = call->function + is_bracketed, *end = is_bracketed ? "]" : "+0x";
	bool is_unnamed = strncmp(name, file, strlen(file)) == 0 &&
	                  strncmp(name + strlen(file), end, strlen(end)) == 0;

	return is_unnamed ? NO_SYMBOL : call->function;
}
