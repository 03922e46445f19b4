#include "cli/analysis/hot_functions.h"

#include <string.h>

#include "cli/analysis/runtimes.h"
#include "cli/profile/call_graph.h"

static int by_share(const void *left, const void *right)
{
	const struct hot_function *a = left, *b = right;

	return a->share != b->share ? (a->share < b->share) - (a->share > b->share)
	                            : strcmp(a->name, b->name);
}

struct hot_functions hot_functions_of(const struct pc_result *result)
{
	struct pc_call_graph graph = call_graph_of_result(result), flat = { 0 };
	struct pc_arena *arena = result->arena;
	struct hot_functions functions = { 0 };
	double total = 0;

	PC_FOR_EACH (call, graph.calls)
		total += (double)call->weight;
	PC_FOR_EACH (call, graph.calls) {
		int32_t index = call->weight
		                        ? pc_call_graph_enter(arena, &flat, -1,
		                                              call_function_name(call), call->file)
		                        : -1;

		if (index == (int64_t)functions.size)
			PC_APPEND(arena, functions,
			          (struct hot_function){ call_function_name(call), call->file, 0,
			                                 code_kind_of(&(struct function){
								 call_function_name(call),
								 call->file }) == CODE_WORK });
		if (index >= 0 && index < (int64_t)functions.size)
			functions.items[index].share += (double)call->weight / total;
	}
	if (functions.size)
		qsort(functions.items, functions.size, sizeof(*functions.items), by_share);
	return functions;
}
