#include "cli/profile/call_graph.h"

#include <string.h>

#include "proto/error.h"

void call_graph_add_stacks(struct pc_arena *arena, struct pc_call_graph *graph,
                           const struct stacks *stacks)
{
	graph->event = pc_arena_text(arena, stacks->event ? stacks->event : "");
	graph->is_clock = stacks->is_clock;
	graph->lost += (int64_t)stacks->lost;
	for (const struct stack *stack = stacks->items; stack < stacks->items + stacks->count;
	     stack++) {
		int32_t call = -1;

		for (size_t level = 0; level < stack->depth; level++) {
			const struct function *function =
				stacks_function(stacks, stack->functions[level]);

			call = pc_call_graph_enter(arena, graph, call, function->name,
			                           function->file);
		}
		if (call < 0)
			return;
		graph->calls.items[call].samples += (int64_t)stack->samples;
		graph->calls.items[call].weight += (int64_t)stack->weight;
	}
}

struct pc_call_graph call_graph_of_result(const struct pc_result *result)
{
	struct pc_call_graph sum = { .event = "" };

	if (result->analysis && !pc_result_is_merge(result))
		return result->analysis->graph;
	PC_FOR_EACH (report, result->reports)
		if ((*report)->analysis)
			pc_call_graph_add(result->arena, &sum, &(*report)->analysis->graph);
	return sum;
}

static int add_stack(const struct pc_call_graph *graph, const struct pc_call *innermost,
                     const size_t *functions, size_t thread, struct stacks *stacks)
{
	struct stack stack = { (uint64_t)innermost->samples, (uint64_t)innermost->weight, thread, 1,
		               NULL };

	if (stack.samples > INT64_MAX - stacks->samples ||
	    stack.weight > INT64_MAX - stacks->weight)
		return pc_fail(-EINVAL,
		               "the profile is damaged: its samples are too many to add up");
	for (int32_t at = innermost->caller; at >= 0; at = graph->calls.items[at].caller)
		stack.depth++;
	if (!(stack.functions = calloc(stack.depth, sizeof(*stack.functions))))
		return pc_fail_no_memory();

	size_t level = stack.depth;
	for (ptrdiff_t at = innermost - graph->calls.items; at >= 0;
	     at = graph->calls.items[at].caller)
		stack.functions[--level] = functions[at];
	stacks->items[stacks->count++] = stack;
	stacks->samples += stack.samples;
	stacks->weight += stack.weight;
	return 0;
}

int call_graph_to_stacks(const struct pc_call_graph *graph, struct stacks *stacks)
{
	PC_AUTO(free) size_t *functions = calloc(graph->calls.size + 1UL, sizeof(*functions));
	struct stack *grown =
		reallocarray(stacks->items, stacks->count + graph->calls.size + 1, sizeof(*grown));
	size_t thread = 0;

	if (grown)
		stacks->items = grown;
	if (!grown || !functions || !(stacks->event = stacks_intern(stacks, graph->event)))
		return pc_fail_no_memory();
	stacks->is_clock = graph->is_clock;
	stacks->lost += (uint64_t)graph->lost;

	int r = stacks_add_thread(
		stacks, (struct sampled_thread){ "", NO_THREAD_ID, NO_THREAD_ID, NULL }, &thread);
	for (size_t i = 0; r == 0 && i < graph->calls.size; i++) {
		const struct pc_call *call = &graph->calls.items[i];

		r = stacks_add_function(stacks, (struct function){ call->function, call->file },
		                        &functions[i]);
		if (r == 0 && (call->samples || call->weight))
			r = add_stack(graph, call, functions, thread, stacks);
	}
	return r;
}

const char *call_function_name(const struct pc_call *call)
{
	const char *file = basename(call->file);
	bool is_unnamed = strncmp(call->function, file, strlen(file)) == 0 &&
	                  strncmp(call->function + strlen(file), "+0x", strlen("+0x")) == 0;

	return is_unnamed ? NO_SYMBOL : call->function;
}
