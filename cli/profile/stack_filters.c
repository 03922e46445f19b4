#include "cli/profile/stack_filters.h"

#include "cli/output/characters.h"
#include "proto/error.h"

void stacks_drop_inlined(struct stacks *stacks)
{
	for (size_t i = 0; i < stacks->count; i++) {
		struct stack *stack = &stacks->items[i];
		size_t n_kept = 1;

		for (size_t level = 1; level < stack->depth; level++)
			if (!stacks_frame_at(stacks, stack, level)->is_inlined)
				stack->frames[n_kept++] = stack->frames[level];
		stack->depth = n_kept;
	}
}

static bool has_any(const struct stack *stack, const bool *matches)
{
	for (size_t level = 0; level < stack->depth; level++)
		if (matches[stack->frames[level]])
			return true;
	return false;
}

int stacks_keep_matching(struct stacks *stacks, const char *pattern)
{
	PC_AUTO(free) bool *matches = calloc(stacks->frames.count + 1, sizeof(*matches));
	uint64_t kept_weight = 0;
	size_t n_kept = 0;

	if (!matches)
		return pc_fail_no_memory();
	for (size_t id = 0; id < stacks->frames.count; id++)
		matches[id] = name_matches(stacks_frame(stacks, id)->function.name, pattern);

	for (size_t i = 0; i < stacks->count; i++) {
		if (has_any(&stacks->items[i], matches)) {
			kept_weight += stacks->items[i].weight;
			stacks->items[n_kept++] = stacks->items[i];
		} else {
			free(stacks->items[i].frames);
		}
	}
	stacks->count = n_kept;
	if (!kept_weight)
		return pc_fail(-ENOENT,
		               "no sampled function's name matches '%s'; --full lists them",
		               pc_quote(pattern).text);
	return stacks_add_note(stacks, phrase("only the stacks with '%s' are shown, so shares are "
	                                      "of their %.1f%% of the profile",
	                                      pc_quote(pattern).text,
	                                      100 * (double)kept_weight / (double)stacks->weight)
	                                       .text);
}
