#include "cli/analysis/hot_functions.h"

#include <string.h>

#include "cli/analysis/runtimes.h"
#include "cli/profile/call_graph.h"
#include "libclient/support/cxx_name.h"

static int by_share(const void *left, const void *right)
{
	const struct hot_function *a = left, *b = right;

	return a->share != b->share ? (a->share < b->share) - (a->share > b->share)
	                            : strcmp(a->name, b->name);
}

/* A function of the C++ or Rust library, an intrinsic, or the indexing of any container. */
static bool is_helper(struct pc_arena *arena, const char *name)
{
	static const char *const prefixes[] = { "std::",   "__",      "_mm",      "core::",
		                                "alloc::", "<core::", "<alloc::", "<std::" };
	PC_AUTO(free) char *bare = strdup(name);

	arena->has_failed |= !bare;
	/* A template's name begins with its return type. */
	if (bare && *bare != '<')
		pc_shorten_cxx_name(bare);
	return bare && (pc_text_starts_with_any(bare, prefixes, PC_LENGTH(prefixes)) ||
	                strstr(bare, "operator[]") || strstr(bare, " as core::"));
}

static bool is_work(const struct pc_call *call)
{
	return code_kind_of(&(struct function){ call_function_name(call), call->file }) ==
	       CODE_WORK;
}

static const struct pc_call *call_to_charge(struct pc_arena *arena,
                                            const struct pc_call_graph *graph,
                                            const struct pc_call *call)
{
	static const char *const system_folders[] = { "/lib/", "/lib64/", "/usr/lib/",
		                                      "/usr/lib64/" };
	bool is_of_system =
		pc_text_starts_with_any(call->file, system_folders, PC_LENGTH(system_folders));
	const struct pc_call *own = NULL;

	for (; call->is_inlined && call->caller >= 0; call = &graph->calls.items[call->caller])
		if (!own && !is_of_system && !is_helper(arena, call->function))
			own = call;
	return own && is_work(call) ? own : call;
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
		if (!call->weight)
			continue;

		const struct pc_call *charged = call_to_charge(arena, &graph, call);
		const char *name = call_function_name(charged);
		int32_t index = pc_call_graph_enter(
			arena, &flat,
			(struct pc_call){ .caller = -1, .function = name, .file = charged->file });

		if (index == (int64_t)functions.size)
			PC_APPEND(arena, functions,
			          (struct hot_function){ name, charged->file, 0, is_work(charged),
			                                 true });
		if (index < 0 || index >= (int64_t)functions.size)
			break;
		functions.items[index].share += (double)call->weight / total;
		functions.items[index].is_inlined &= charged->is_inlined;
	}
	if (functions.size)
		qsort(functions.items, functions.size, sizeof(*functions.items), by_share);
	return functions;
}
