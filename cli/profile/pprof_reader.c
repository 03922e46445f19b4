#include "cli/profile/pprof_reader.h"

#include <string.h>

#include "cli/profile/pprof_frames.h"
#include "cli/profile/sample_type.h"
#include "libclient/profile/writer/pprof_writer.h"
#include "proto/error.h"

struct reader {
	const char *path;
	const pprof_t *profile;
	struct stacks *stacks;
	struct sample_type type;
	ptrdiff_t count_index; /* of the value that counts samples, or -1 */
	struct pprof_frames frames;
	const struct profile_origin *origin;
	size_t stacks_size; /* in bytes. Inlining lets a small file describe very many frames. */
};

static struct sampled_thread thread_of(const pprof_t *profile, const Pc__Pprof__Sample *sample,
                                       const struct profile_origin *origin)
{
	struct sampled_thread thread = { "", NO_THREAD_ID, NO_THREAD_ID, origin };

	for (size_t i = 0; i < sample->n_labels; i++) {
		const Pc__Pprof__Label *label = sample->labels[i];
		const char *key = pprof_string(profile, label->key);

		if (strcmp(key, "thread") == 0)
			thread.name = pprof_string(profile, label->text);
		else if (strcmp(key, "pid") == 0)
			thread.pid = label->number;
		else if (strcmp(key, "tid") == 0)
			thread.tid = label->number;
	}
	return thread;
}

static int fail_damaged(const struct reader *reader, size_t index)
{
	return pc_fail(-EINVAL, "%s is damaged at its sample %zu; record again",
	               pc_quote(reader->path).text, index + 1);
}

static int read_values(const struct reader *reader, size_t index, struct stack *stack)
{
	const Pc__Pprof__Sample *sample = reader->profile->samples[index];

	if (sample->n_values != reader->profile->n_sample_types)
		return fail_damaged(reader, index);

	int64_t samples = reader->count_index < 0 ? 0 : sample->values[reader->count_index];
	int64_t weight = sample->values[reader->type.index];
	if (samples < 0 || weight < 0)
		return pc_fail(-EINVAL,
		               "%s has negative values, as a difference of two profiles does; give "
		               "those two to 'pcctl diff', or read it with pprof",
		               pc_quote(reader->path).text);
	if (__builtin_mul_overflow(weight, reader->type.scale, &weight))
		return fail_damaged(reader, index);
	stack->samples = (uint64_t)samples;
	stack->weight = (uint64_t)weight;
	return stacks_can_add(reader->stacks, stack) ? 0 : fail_damaged(reader, index);
}

static int add_stack(struct reader *reader, size_t index)
{
	const Pc__Pprof__Sample *sample = reader->profile->samples[index];
	size_t ids[PC_CALL_DEPTH_MAX];
	struct stack stack = { .depth = pprof_frames_of(&reader->frames, sample, ids) };

	int r = stack.depth ? read_values(reader, index, &stack) : fail_damaged(reader, index);
	if (r < 0 || (!stack.samples && !stack.weight))
		return r;
	if ((reader->stacks_size += stack.depth * sizeof(*ids)) > PPROF_MEMORY_MAX)
		return pprof_fail_too_large(reader->path);
	r = stacks_add_thread(reader->stacks, thread_of(reader->profile, sample, reader->origin),
	                      &stack.thread);
	return r < 0 ? r : stacks_add(reader->stacks, stack, ids);
}

/* Returns false if the comment is not that prefix and a number. */
static bool add_number(uint64_t *sum, const char *comment, const char *prefix)
{
	uint64_t number;

	if (strncmp(comment, prefix, strlen(prefix)) != 0 ||
	    !pc_text_to_number(comment + strlen(prefix), INT64_MAX - *sum, &number))
		return false;
	*sum += number;
	return true;
}

/* What follows the prefix in a comment. It is empty unless all agree, as after pprof's own merge.
 */
static const char *value_in_comments(const pprof_t *profile, const char *prefix)
{
	const char *value = NULL;

	for (size_t i = 0; i < profile->n_comments; i++) {
		const char *comment = pprof_string(profile, profile->comments[i]);

		if (strncmp(comment, prefix, strlen(prefix)) != 0)
			continue;
		if (value && strcmp(value, comment + strlen(prefix)) != 0)
			return "";
		value = comment + strlen(prefix);
	}
	return value ? value : "";
}

static struct profile_origin origin_of(const pprof_t *profile)
{
	uint64_t rank;

	return (struct profile_origin){
		value_in_comments(profile, PC_COMMENT_HOST),
		value_in_comments(profile, PC_COMMENT_JOB),
		pc_text_to_number(value_in_comments(profile, PC_COMMENT_RANK), INT32_MAX, &rank)
			? (int64_t)rank
			: -1,
	};
}

static bool is_of_origin(const char *comment)
{
	static const char *const prefixes[] = { PC_COMMENT_HOST, PC_COMMENT_JOB, PC_COMMENT_RANK };

	return pc_text_starts_with_any(comment, prefixes, PC_LENGTH(prefixes));
}

/* Every profile of pcd's says how many samples it lost, and no other tool's does. */
static int add_comments(struct stacks *stacks, const pprof_t *profile)
{
	bool is_own = false;
	int r = 0;

	for (size_t i = 0; r == 0 && i < profile->n_comments; i++) {
		const char *comment = pprof_string(profile, profile->comments[i]);
		uint64_t unused = 0;

		if (add_number(&stacks->lost, comment, PC_COMMENT_LOST))
			is_own = true;
		else if (!add_number(&stacks->throttled, comment, PC_COMMENT_THROTTLED) &&
		         !add_number(&unused, comment, PC_COMMENT_CUT) &&
		         !add_number(&unused, comment, PC_COMMENT_STACK_SIZE) &&
		         !add_number(&unused, comment, PC_COMMENT_RATE) &&
		         !add_number(&unused, comment, PC_COMMENT_PERIOD) && !is_of_origin(comment))
			r = stacks_add_note(stacks, comment);
	}
	stacks->is_of_other_tool |= !is_own;
	return r;
}

static int add_header(struct reader *reader)
{
	const pprof_t *profile = reader->profile;
	struct stacks *stacks = reader->stacks;

	reader->count_index = sample_type_of_count(profile);
	stacks->lacks_sample_count |= reader->count_index < 0;
	if (profile->time_ns > 0 && (!stacks->started_ns || profile->time_ns < stacks->started_ns))
		stacks->started_ns = profile->time_ns;

	int r = sample_type_choose(profile, reader->path, stacks->wanted_type, &reader->type);
	if (r == 0)
		r = stacks_set_event(stacks, reader->path, reader->type.name, reader->type.unit);
	for (size_t i = 0; r == 0 && i < profile->n_sample_types; i++)
		r = stacks_add_sample_type(stacks, sample_type_name(profile, i));
	if (r == 0)
		r = add_comments(stacks, profile);
	return r < 0 ? r : stacks_add_origin(stacks, origin_of(profile), &reader->origin);
}

int pprof_read(struct stacks *stacks, const char *path)
{
	PC_AUTO(arena_close) struct obstack arena;
	pprof_t *profile = NULL;

	arena_open(&arena);
	int r = pprof_unpack(path, &arena, &profile);
	if (r != 0)
		return r;

	struct reader reader = { .path = path, .profile = profile, .stacks = stacks };
	r = add_header(&reader);
	if (r == 0)
		r = pprof_frames_add(stacks, profile, &arena, &reader.frames);
	for (size_t i = 0; r == 0 && i < profile->n_samples; i++)
		r = add_stack(&reader, i);
	return r;
}
