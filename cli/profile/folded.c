/* Folded stacks: a line for each call chain, as flamegraph.pl and speedscope read them. */
#include <inttypes.h>
#include <string.h>

#include "cli/profile/views.h"
#include "proto/error.h"

static bool have_same_names(const struct stacks *stacks, const struct stack *a,
                            const struct stack *b)
{
	size_t level = 0;

	while (a->depth == b->depth && level < a->depth &&
	       strcmp(stacks_name_at(stacks, a, level), stacks_name_at(stacks, b, level)) == 0)
		level++;
	return level == a->depth;
}

/* The format has no way to quote its separator. */
static bool put_name(const char *name)
{
	size_t size = 4 * strlen(name) + 1;
	PC_AUTO(free) char *safe = malloc(size);

	if (!safe)
		return false;
	pc_text_escape(name, PC_ESCAPE_CONTROLS, safe, size);
	for (const char *next = safe; *next; next++)
		putchar(*next == ';' ? ':' : *next);
	return true;
}

int view_folded(const struct stacks *stacks)
{
	uint64_t weight = 0;

	for (size_t i = 0; i < stacks->count; i++) {
		const struct stack *stack = &stacks->items[i];

		weight += stack->weight;
		if (i + 1 < stacks->count && have_same_names(stacks, stack, stack + 1))
			continue;
		for (size_t level = 0; level < stack->depth; level++) {
			if (!put_name(stacks_name_at(stacks, stack, level)))
				return pc_fail_no_memory();
			putchar(level + 1 < stack->depth ? ';' : ' ');
		}
		printf("%" PRIu64 "\n", weight);
		weight = 0;
	}
	return 0;
}
