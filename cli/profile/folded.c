#include <inttypes.h>

#include "cli/output/human.h"
#include "cli/profile/views.h"
#include "libclient/fields.h"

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
static void put_name(const char *name)
{
	PC_AUTO(free) char *copy = strdup(name);

	for (char *semicolon = copy; semicolon && (semicolon = strchr(semicolon, ';'));)
		*semicolon = ':';
	put_safe(copy ? copy : "", stdout);
}

void view_folded(const struct stacks *stacks)
{
	uint64_t weight = 0;

	for (size_t i = 0; i < stacks->count; i++) {
		const struct stack *stack = &stacks->items[i];

		weight += stack->weight;
		if (i + 1 < stacks->count && have_same_names(stacks, stack, stack + 1))
			continue;
		for (size_t level = 0; level < stack->depth; level++) {
			put_name(stacks_name_at(stacks, stack, level));
			putchar(level + 1 < stack->depth ? ';' : ' ');
		}
		printf("%" PRIu64 "\n", weight);
		weight = 0;
	}
}
