#include "cli/profile/stacks.h"

#include <inttypes.h>
#include <string.h>

#include "proto/error.h"

void stacks_clear(struct stacks *stacks)
{
	while (stacks->count)
		free(stacks->items[--stacks->count].functions);
	free(stacks->items);
	pc_id_table_clear(&stacks->texts);
	pc_id_table_clear(&stacks->functions);
	pc_id_table_clear(&stacks->threads);
	pc_id_table_clear(&stacks->origins);
	pc_id_table_clear(&stacks->notes);
}

const char *stacks_intern(struct stacks *stacks, const char *text)
{
	size_t size = 4 * strlen(text) + 1, id;
	PC_AUTO(free) char *valid = malloc(size);

	if (!valid)
		return NULL;
	pc_text_escape(text, PC_ESCAPE_INVALID, valid, size);
	if (pc_id_table_add(&stacks->texts, valid, strlen(valid) + 1, &id) < 0)
		return NULL;
	return pc_id_table_key(&stacks->texts, id);
}

int stacks_add_function(struct stacks *stacks, struct function function, size_t *ret_id)
{
	function.name = stacks_intern(stacks, function.name);
	function.file = stacks_intern(stacks, function.file);
	if (!function.name || !function.file ||
	    pc_id_table_add(&stacks->functions, &function, sizeof(function), ret_id) < 0)
		return pc_fail_no_memory();
	return 0;
}

int stacks_add_thread(struct stacks *stacks, struct sampled_thread thread, size_t *ret_id)
{
	thread.name = stacks_intern(stacks, thread.name);
	if (!thread.name || pc_id_table_add(&stacks->threads, &thread, sizeof(thread), ret_id) < 0)
		return pc_fail_no_memory();
	return 0;
}

int stacks_add_note(struct stacks *stacks, const char *note)
{
	size_t id;

	note = stacks_intern(stacks, note);
	if (!note || pc_id_table_add(&stacks->notes, &note, sizeof(note), &id) < 0)
		return pc_fail_no_memory();
	return 0;
}

int stacks_add_origin(struct stacks *stacks, struct profile_origin origin,
                      const struct profile_origin **ret)
{
	size_t id;

	origin.host = stacks_intern(stacks, origin.host);
	origin.job = stacks_intern(stacks, origin.job);
	if (!origin.host || !origin.job ||
	    pc_id_table_add(&stacks->origins, &origin, sizeof(origin), &id) < 0)
		return pc_fail_no_memory();
	*ret = pc_id_table_key(&stacks->origins, id);
	return 0;
}

struct profile_origin stacks_common_origin(const struct stacks *stacks)
{
	struct profile_origin common = { "", "", -1 };

	for (size_t i = 0; i < stacks->origins.count; i++) {
		const struct profile_origin *origin = pc_id_table_key(&stacks->origins, i);

		common.host = !i || common.host == origin->host ? origin->host : "";
		common.job = !i || common.job == origin->job ? origin->job : "";
		common.rank = !i || common.rank == origin->rank ? origin->rank : -1;
	}
	return common;
}

const struct function *stacks_function(const struct stacks *stacks, size_t id)
{
	return pc_id_table_key(&stacks->functions, id);
}

const struct sampled_thread *stacks_thread(const struct stacks *stacks, size_t id)
{
	return pc_id_table_key(&stacks->threads, id);
}

const char *stacks_note(const struct stacks *stacks, size_t id)
{
	return *(const char *const *)pc_id_table_key(&stacks->notes, id);
}

const char *stacks_name_at(const struct stacks *stacks, const struct stack *stack, size_t level)
{
	return stacks_function(stacks, stack->functions[level])->name;
}

struct profile_origin stacks_thread_origin(const struct sampled_thread *thread)
{
	return thread->origin ? *thread->origin : (struct profile_origin){ "", "", -1 };
}

struct phrase stacks_thread_title(const struct sampled_thread *thread,
                                  const struct profile_origin *common)
{
	struct profile_origin origin = stacks_thread_origin(thread);
	struct phrase title =
		thread->tid && thread->tid != NO_THREAD_ID
			? phrase("%s (%" PRId64 ")", thread->name, thread->tid)
			: phrase("%s", *thread->name ? thread->name : "[all threads]");

	if (origin.rank >= 0 && origin.rank != common->rank)
		title = phrase("%s of rank %" PRId64, title.text, origin.rank);
	return *origin.host && !*common->host ? phrase("%s on %s", title.text, origin.host) : title;
}

int stacks_add_thread_frames(struct stacks *stacks)
{
	struct profile_origin common = stacks_common_origin(stacks);

	for (size_t i = 0; i < stacks->count; i++) {
		struct stack *stack = &stacks->items[i];
		struct phrase title =
			stacks_thread_title(stacks_thread(stacks, stack->thread), &common);
		size_t frame = 0;

		int r = stacks_add_function(stacks, (struct function){ title.text, "" }, &frame);
		if (r < 0)
			return r;
		size_t *grown = reallocarray(stack->functions, stack->depth + 1, sizeof(*grown));
		if (!grown)
			return pc_fail_no_memory();
		memmove(grown + 1, grown, stack->depth++ * sizeof(*grown));
		grown[0] = frame;
		stack->functions = grown;
	}
	return 0;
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
