/* The file may come from anywhere, so every index in it is checked. */
#include "cli/profile/pprof_reader.h"

#include <string.h>
#include <sys/param.h>
#include <zlib.h>

#include "libclient/profile/writer/pprof_writer.h"
#include "pprof.pb-c.h"
#include "proto/arena.h"
#include "proto/error.h"

enum {
	UNPACKED_MAX = 256 << 20,
	MEMORY_MAX = 2000 << 20, /* to hold the message, once it is parsed */
	DEPTH_MAX = 1024,
};

typedef Pc__Pprof__Profile pprof_t;

PC_DEFINE_AUTO(gzFile, gzclose)

static int unpack(const char *path, struct obstack *arena, pprof_t **ret)
{
	PC_AUTO(gzclose) gzFile stream = gzopen(path, "rbe");
	PC_AUTO(free) uint8_t *bytes = NULL;
	size_t size = 0;
	int error;

	if (!stream)
		return pc_fail(-EIO, "cannot read %s: %m", pc_quote(path).text);
	for (size_t room = 0; size == room && size <= UNPACKED_MAX;) {
		room = MIN(2 * room + BUFSIZ, UNPACKED_MAX + 1);
		uint8_t *grown = realloc(bytes, room);

		if (!grown)
			return pc_fail_no_memory();
		bytes = grown;
		size += gzfread(bytes + size, 1, room - size, stream);
	}
	if (size > UNPACKED_MAX)
		return pc_fail(-EFBIG, "%s unpacks to over %d MiB; read it with pprof",
		               pc_quote(path).text, UNPACKED_MAX >> 20);

	gzerror(stream, &error);
	if (error == Z_MEM_ERROR)
		return pc_fail_no_memory();
	*ret = error ? NULL
	             : arena_unpack(arena, &pc__pprof__profile__descriptor, bytes, size,
	                            MEMORY_MAX);
	if (!*ret && !error && errno == EFBIG)
		return pc_fail(-EFBIG, "%s takes over %d MiB to load; read it with pprof",
		               pc_quote(path).text, MEMORY_MAX >> 20);
	if (!*ret || !(*ret)->n_sample_types)
		return pc_fail(-EINVAL,
		               "%s is damaged, or not a profile; give a file from 'pcctl record'",
		               pc_quote(path).text);
	return 0;
}

static const char *string_at(const pprof_t *profile, int64_t index)
{
	return (uint64_t)index < profile->n_strings ? profile->strings[index] : "";
}

/* pcd and pprof both number their items from 1, in order. NULL for any other id. */
#define ITEM(profile, list, wanted)                                                      \
	((wanted)-1 < (profile)->n_##list && (profile)->list[(wanted)-1]->id == (wanted) \
	         ? (profile)->list[(wanted)-1]                                           \
	         : NULL)

static struct function function_at(const pprof_t *profile, const Pc__Pprof__Location *location)
{
	const Pc__Pprof__Mapping *mapping =
		location ? ITEM(profile, mappings, location->mapping) : NULL;
	const Pc__Pprof__Function *function =
		location && location->n_lines
			? ITEM(profile, functions, location->lines[0]->function)
			: NULL;

	return (struct function){
		.name = function ? string_at(profile, function->name) : "[unknown]",
		.file = mapping ? string_at(profile, mapping->path) : "",
	};
}

static struct sampled_thread thread_of(const pprof_t *profile, const Pc__Pprof__Sample *sample,
                                       const struct profile_origin *origin)
{
	struct sampled_thread thread = { "", NO_THREAD_ID, NO_THREAD_ID, origin };

	for (size_t i = 0; i < sample->n_labels; i++) {
		const Pc__Pprof__Label *label = sample->labels[i];
		const char *key = string_at(profile, label->key);

		if (strcmp(key, "thread") == 0)
			thread.name = string_at(profile, label->text);
		else if (strcmp(key, "pid") == 0)
			thread.pid = label->number;
		else if (strcmp(key, "tid") == 0)
			thread.tid = label->number;
	}
	return thread;
}

/* Sums stay within the range of pprof's own numbers, which are signed. */
static bool can_add(uint64_t sum, int64_t amount)
{
	return amount >= 0 && (uint64_t)amount <= INT64_MAX - sum;
}

static bool is_sound(const struct stacks *stacks, const pprof_t *profile,
                     const Pc__Pprof__Sample *sample)
{
	if (sample->n_values != profile->n_sample_types || sample->n_locations > DEPTH_MAX)
		return false;
	for (size_t i = 0; i < sample->n_locations; i++)
		if (sample->locations[i] && !ITEM(profile, locations, sample->locations[i]))
			return false;
	return can_add(stacks->samples, sample->values[0]) &&
	       can_add(stacks->weight, sample->values[sample->n_values - 1]);
}

/* by_location has the function of each location, after that of none. */
static int add_stack(struct stacks *stacks, const pprof_t *profile, const Pc__Pprof__Sample *sample,
                     const size_t *by_location, const struct profile_origin *origin)
{
	struct stack stack = { .samples = (uint64_t)sample->values[0],
		               .weight = (uint64_t)sample->values[sample->n_values - 1],
		               .depth = MAX(sample->n_locations, 1) };

	int r = stacks_add_thread(stacks, thread_of(profile, sample, origin), &stack.thread);
	if (r < 0)
		return r;
	if (!(stack.functions = calloc(stack.depth, sizeof(*stack.functions))))
		return pc_fail_no_memory();
	for (size_t i = 0; i < stack.depth; i++)
		stack.functions[stack.depth - 1 - i] =
			by_location[i < sample->n_locations ? sample->locations[i] : 0];

	stacks->items[stacks->count++] = stack;
	stacks->samples += stack.samples;
	stacks->weight += stack.weight;
	return 0;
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
		const char *comment = string_at(profile, profile->comments[i]);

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

static int add_header(struct stacks *stacks, const pprof_t *profile, const char *path)
{
	const Pc__Pprof__ValueType *type = profile->sample_types[profile->n_sample_types - 1];
	const char *event = stacks_intern(stacks, string_at(profile, type->type));
	int r = 0;

	if (!event)
		return pc_fail_no_memory();
	if (stacks->event && *stacks->event && stacks->event != event)
		return pc_fail(-EINVAL, "%s samples %s, not %s; report them apart",
		               pc_quote(path).text, pc_quote(event).text,
		               pc_quote(stacks->event).text);
	stacks->event = event;
	stacks->is_clock = strcmp(string_at(profile, type->unit), "nanoseconds") == 0;

	for (size_t i = 0; r == 0 && i < profile->n_comments; i++) {
		const char *comment = string_at(profile, profile->comments[i]);
		uint64_t unused = 0;

		if (!add_number(&stacks->lost, comment, PC_COMMENT_LOST) &&
		    !add_number(&stacks->throttled, comment, PC_COMMENT_THROTTLED) &&
		    !add_number(&stacks->cut, comment, PC_COMMENT_CUT) &&
		    !add_number(&unused, comment, PC_COMMENT_STACK_SIZE) &&
		    !add_number(&unused, comment, PC_COMMENT_RATE) &&
		    !add_number(&unused, comment, PC_COMMENT_PERIOD) && !is_of_origin(comment))
			r = stacks_add_note(stacks, comment);
	}
	return r;
}

static int add_stacks(struct stacks *stacks, const pprof_t *profile, const char *path)
{
	PC_AUTO(free) size_t *by_location = calloc(profile->n_locations + 1, sizeof(*by_location));
	struct stack *grown =
		reallocarray(stacks->items, stacks->count + profile->n_samples + 1, sizeof(*grown));
	const struct profile_origin *origin = NULL;

	if (grown)
		stacks->items = grown;
	if (!grown || !by_location)
		return pc_fail_no_memory();

	int r = stacks_add_origin(stacks, origin_of(profile), &origin);
	for (size_t id = 0; r == 0 && id <= profile->n_locations; id++)
		r = stacks_add_function(
			stacks, function_at(profile, id ? profile->locations[id - 1] : NULL),
			&by_location[id]);
	for (size_t i = 0; r == 0 && i < profile->n_samples; i++) {
		if (!is_sound(stacks, profile, profile->samples[i]))
			return pc_fail(-EINVAL, "%s is damaged at its sample %zu; record again",
			               pc_quote(path).text, i + 1);
		r = add_stack(stacks, profile, profile->samples[i], by_location, origin);
	}
	return r;
}

int pprof_read(struct stacks *stacks, const char *path)
{
	PC_AUTO(arena_close) struct obstack arena;
	pprof_t *profile = NULL;

	arena_open(&arena);
	int r = unpack(path, &arena, &profile);
	if (r == 0)
		r = add_header(stacks, profile, path);
	return r == 0 ? add_stacks(stacks, profile, path) : r;
}
