#include "cli/profile/stacks.h"

#include <inttypes.h>
#include <string.h>

#include "libclient/profile/writer/pprof_writer.h"
#include "proto/error.h"

void stacks_clear(struct stacks *stacks)
{
	while (stacks->count)
		free(stacks->items[--stacks->count].frames);
	free(stacks->items);
	pc_id_table_clear(&stacks->texts);
	pc_id_table_clear(&stacks->frames);
	pc_id_table_clear(&stacks->threads);
	pc_id_table_clear(&stacks->origins);
	pc_id_table_clear(&stacks->notes);
	pc_id_table_clear(&stacks->sample_types);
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

int stacks_set_event(struct stacks *stacks, const char *path, const char *event, const char *unit)
{
	if (!(event = stacks_intern(stacks, event)) || !(unit = stacks_intern(stacks, unit)))
		return pc_fail_no_memory();
	if (stacks->event && stacks->event != event)
		return pc_fail(-EINVAL, "%s samples %s, not %s; report them apart",
		               pc_quote(path).text, pc_quote(event).text,
		               pc_quote(stacks->event).text);
	if (stacks->event && stacks->unit != unit)
		return pc_fail(-EINVAL, "%s has %s in another unit; report them apart",
		               pc_quote(path).text, pc_quote(event).text);
	stacks->event = event;
	stacks->unit = unit;
	return 0;
}

bool stacks_can_add(const struct stacks *stacks, const struct stack *stack)
{
	return stack->samples <= INT64_MAX - stacks->samples &&
	       stack->weight <= INT64_MAX - stacks->weight;
}

int stacks_add(struct stacks *stacks, struct stack stack, const size_t *ids)
{
	if (stacks->count == stacks->capacity) {
		size_t capacity = 2 * stacks->capacity + 64;
		struct stack *grown = reallocarray(stacks->items, capacity, sizeof(*grown));

		if (!grown)
			return pc_fail_no_memory();
		stacks->items = grown;
		stacks->capacity = capacity;
	}
	if (!(stack.frames = calloc(stack.depth, sizeof(*stack.frames))))
		return pc_fail_no_memory();
	for (size_t i = 0; i < stack.depth; i++)
		stack.frames[stack.depth - 1 - i] = ids[i];

	stacks->items[stacks->count++] = stack;
	stacks->samples += stack.samples;
	stacks->weight += stack.weight;
	stacks->cut += function_is_cut_mark(stacks_name_at(stacks, &stack, 0)) ? stack.samples : 0;
	return 0;
}

int stacks_add_frame(struct stacks *stacks, struct frame frame, size_t *ret_id)
{
	if (!frame.function.name || !frame.function.file || !frame.source ||
	    pc_id_table_add(&stacks->frames, &frame, sizeof(frame), ret_id) < 0)
		return pc_fail_no_memory();
	return 0;
}

int stacks_add_function(struct stacks *stacks, struct function function, bool is_inlined,
                        size_t *ret_frame)
{
	function.name = stacks_intern(stacks, function.name);
	function.file = stacks_intern(stacks, function.file);
	return stacks_add_frame(
		stacks, (struct frame){ function, stacks_intern(stacks, ""), 0, is_inlined },
		ret_frame);
}

int stacks_add_thread(struct stacks *stacks, struct sampled_thread thread, size_t *ret_id)
{
	thread.name = stacks_intern(stacks, thread.name);
	if (!thread.name || pc_id_table_add(&stacks->threads, &thread, sizeof(thread), ret_id) < 0)
		return pc_fail_no_memory();
	return 0;
}

static int add_text(struct stacks *stacks, struct pc_id_table *table, const char *text)
{
	size_t id;

	text = stacks_intern(stacks, text);
	if (!text || pc_id_table_add(table, &text, sizeof(text), &id) < 0)
		return pc_fail_no_memory();
	return 0;
}

int stacks_add_note(struct stacks *stacks, const char *note)
{
	return add_text(stacks, &stacks->notes, note);
}

int stacks_add_sample_type(struct stacks *stacks, const char *name)
{
	return add_text(stacks, &stacks->sample_types, name);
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

const struct frame *stacks_frame(const struct stacks *stacks, size_t id)
{
	return pc_id_table_key(&stacks->frames, id);
}

const struct sampled_thread *stacks_thread(const struct stacks *stacks, size_t id)
{
	return pc_id_table_key(&stacks->threads, id);
}

const char *stacks_note(const struct stacks *stacks, size_t id)
{
	return *(const char *const *)pc_id_table_key(&stacks->notes, id);
}

const char *stacks_sample_type(const struct stacks *stacks, size_t id)
{
	return *(const char *const *)pc_id_table_key(&stacks->sample_types, id);
}

const struct frame *stacks_frame_at(const struct stacks *stacks, const struct stack *stack,
                                    size_t level)
{
	return stacks_frame(stacks, stack->frames[level]);
}

const char *stacks_name_at(const struct stacks *stacks, const struct stack *stack, size_t level)
{
	return stacks_frame_at(stacks, stack, level)->function.name;
}

bool function_is_cut_mark(const char *name)
{
	return strcmp(name, PC_CUT_SHORT) == 0;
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

		int r = stacks_add_function(stacks, (struct function){ title.text, "" }, false,
		                            &frame);
		if (r < 0)
			return r;
		size_t *grown = reallocarray(stack->frames, stack->depth + 1, sizeof(*grown));
		if (!grown)
			return pc_fail_no_memory();
		memmove(grown + 1, grown, stack->depth++ * sizeof(*grown));
		grown[0] = frame;
		stack->frames = grown;
	}
	return 0;
}

static int by_names(const void *left, const void *right, void *stacks)
{
	const struct stack *a = left, *b = right;

	for (size_t level = 0; level < a->depth && level < b->depth; level++) {
		int order = a->frames[level] == b->frames[level]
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
