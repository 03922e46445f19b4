#include "cli/profile/flat_hints.h"

#include <string.h>

#include "cli/analysis/runtimes.h"
#include "cli/profile/call_graph.h"

#define NOTEWORTHY_SHARE 0.1

static bool lacks_symbol(const struct function *function)
{
	struct pc_call call = { .function = function->name, .file = function->file };

	return *function->file == '/' && strcmp(call_function_name(&call), NO_SYMBOL) == 0;
}

int flat_hints_add(const struct flat_profile *flat, struct stacks *stacks)
{
	double in_openmp = 0, unnamed = 0;
	int r = 0;

	for (size_t i = 0; i < flat->all.count; i++) {
		const struct overhead *row = &flat->all.items[i];

		if (code_kind_of(&row->place.function) == CODE_OPENMP)
			in_openmp += row->self_share;
		else if (lacks_symbol(&row->place.function))
			unnamed += row->self_share;
	}
	if (in_openmp >= NOTEWORTHY_SHARE)
		r = stacks_add_note(
			stacks, phrase("%.0f%% is in the OpenMP runtime, where threads mostly wait "
		                       "for each other; 'pcctl analyze' looks for the cause",
		                       100 * in_openmp)
					.text);
	if (r == 0 && unnamed >= NOTEWORTHY_SHARE && !stacks->is_of_other_tool)
		r = stacks_add_note(
			stacks, phrase("%.0f%% is in code without symbols; for its names, do not "
		                       "strip it, or install its debug package, and record again",
		                       100 * unnamed)
					.text);
	return r;
}
