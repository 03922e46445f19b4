#include "cli/profile/stacks.h"

#include "libclient/document.h"
#include "libclient/fields.h"
#include "proto/error.h"

struct stacks stacks_new(void)
{
	return (struct stacks){
		.summary = json_pack("{si sn sn si si si si s[]}", "version", PC_DOCUMENT_VERSION,
		                     "event", "unit", "samples", 0, "total", 0, "lost", 0,
		                     "throttled", 0, "notes"),
		.functions = json_array(),
		.threads = json_array(),
		.indexes = json_object(),
		.notes = json_object(),
	};
}

void stacks_clear(struct stacks *stacks)
{
	while (stacks->count)
		free(stacks->items[--stacks->count].functions);
	free(stacks->items);
	json_decref(stacks->summary);
	json_decref(stacks->functions);
	json_decref(stacks->threads);
	json_decref(stacks->indexes);
	json_decref(stacks->notes);
}

struct phrase stacks_thread_title(const json_t *thread)
{
	return integer_field(thread, "tid") ? phrase("%s (%lld)", text_field(thread, "name"),
	                                             integer_field(thread, "tid"))
	                                    : phrase("%s", text_field(thread, "name"));
}

int stacks_add_thread_frames(struct stacks *stacks)
{
	size_t first = json_array_size(stacks->functions), i;
	const json_t *thread;

	json_array_foreach (stacks->threads, i, thread)
		json_array_append_new(
			stacks->functions,
			json_pack("{so}", "name", pc_json_text(stacks_thread_title(thread).text)));

	for (i = 0; i < stacks->count; i++) {
		struct stack *stack = &stacks->items[i];
		size_t *grown = reallocarray(stack->functions, stack->depth + 1, sizeof(*grown));

		if (!grown)
			return pc_fail_no_memory();
		memmove(grown + 1, grown, stack->depth++ * sizeof(*grown));
		grown[0] = first + stack->thread;
		stack->functions = grown;
	}
	return 0;
}

const char *stacks_name_at(const struct stacks *stacks, const struct stack *stack, size_t level)
{
	return text_field(json_array_get(stacks->functions, stack->functions[level]), "name");
}

static int by_names(const void *left, const void *right, void *stacks)
{
	const struct stack *a = left, *b = right;

	for (size_t level = 0; level < a->depth && level < b->depth; level++) {
		int order = a->functions[level] == b->functions[level]
		                    ? 0
		                    : strcmp(stacks_name_at(stacks, a, level),
		                             stacks_name_at(stacks, b, level));

		if (order)
			return order;
	}
	return (a->depth > b->depth) - (a->depth < b->depth);
}

void stacks_sort(struct stacks *stacks)
{
	if (stacks->count)
		qsort_r(stacks->items, stacks->count, sizeof(*stacks->items), by_names, stacks);
}
