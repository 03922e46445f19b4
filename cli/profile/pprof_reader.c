/* Reading pprof's format. The file may come from anywhere, so every index in it is checked. */
#include <sys/param.h>
#include <sys/stat.h>
#include <zlib.h>

#include "cli/profile/stacks.h"
#include "libclient/fields.h"
#include "libclient/profile/pprof_writer.h"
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

bool file_is_profile(const char *path)
{
	struct stat file;
	/* A look at a pipe would take its first bytes. */
	PC_AUTO(gzclose)
	gzFile stream =
		stat(path, &file) == 0 && S_ISREG(file.st_mode) ? gzopen(path, "rbe") : NULL;

	return stream && !gzdirect(stream);
}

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

/* Takes the item, and gives the index of its equal in the list. */
static size_t intern(struct stacks *stacks, json_t *list, json_t *taken)
{
	json_auto_t *item = taken;
	PC_AUTO(free) char *key = json_dumps(item, JSON_COMPACT);
	const json_t *known = json_object_get(stacks->indexes, key);

	if (known)
		return (size_t)json_integer_value(known);
	json_object_set_new(stacks->indexes, key, json_integer((json_int_t)json_array_size(list)));
	json_array_append(list, item);
	return json_array_size(list) - 1;
}

static size_t function_at(struct stacks *stacks, const pprof_t *profile,
                          const Pc__Pprof__Location *location)
{
	const Pc__Pprof__Mapping *mapping =
		location ? ITEM(profile, mappings, location->mapping) : NULL;
	const Pc__Pprof__Function *function =
		location && location->n_lines
			? ITEM(profile, functions, location->lines[0]->function)
			: NULL;

	return intern(
		stacks, stacks->functions,
		json_pack("{so so}", "name",
	                  pc_json_text(function ? string_at(profile, function->name) : "[unknown]"),
	                  "file", pc_json_text(mapping ? string_at(profile, mapping->path) : "")));
}

static size_t thread_of(struct stacks *stacks, const pprof_t *profile,
                        const Pc__Pprof__Sample *sample)
{
	json_t *thread = json_pack("{ss sn sn}", "name", "", "pid", "tid");

	for (size_t i = 0; i < sample->n_labels; i++) {
		const Pc__Pprof__Label *label = sample->labels[i];
		const char *key = string_at(profile, label->key);

		if (strcmp(key, "thread") == 0)
			json_object_set_new(thread, "name",
			                    pc_json_text(string_at(profile, label->text)));
		else if (strcmp(key, "pid") == 0 || strcmp(key, "tid") == 0)
			json_object_set_new(thread, key, json_integer(label->number));
	}
	return intern(stacks, stacks->threads, thread);
}

static bool add_to(json_t *summary, const char *key, json_int_t amount)
{
	json_int_t sum;

	return amount >= 0 && !__builtin_add_overflow(integer_field(summary, key), amount, &sum) &&
	       json_object_set_new(summary, key, json_integer(sum)) == 0;
}

/* by_location has the function of each location, after that of none. Returns false if damaged. */
static bool add_stack(struct stacks *stacks, const pprof_t *profile,
                      const Pc__Pprof__Sample *sample, const size_t *by_location)
{
	struct stack *stack = &stacks->items[stacks->count];

	if (sample->n_values != profile->n_sample_types || sample->n_locations > DEPTH_MAX ||
	    !add_to(stacks->summary, "samples", sample->values[0]) ||
	    !add_to(stacks->summary, "total", sample->values[sample->n_values - 1]))
		return false;

	*stack = (struct stack){ .samples = (uint64_t)sample->values[0],
		                 .weight = (uint64_t)sample->values[sample->n_values - 1],
		                 .thread = thread_of(stacks, profile, sample),
		                 .depth = MAX(sample->n_locations, 1) };
	if (!(stack->functions = calloc(stack->depth, sizeof(*stack->functions))))
		return false;
	stacks->count++;

	for (size_t i = 0; i < stack->depth; i++) {
		uint64_t id = i < sample->n_locations ? sample->locations[i] : 0;

		if (id && !ITEM(profile, locations, id))
			return false;
		stack->functions[stack->depth - 1 - i] = by_location[id];
	}
	return true;
}

static bool take_number(json_t *summary, const char *key, const char *comment, const char *prefix)
{
	uint64_t number;

	return strncmp(comment, prefix, strlen(prefix)) == 0 &&
	       pc_text_to_number(comment + strlen(prefix), INT64_MAX, &number) &&
	       (!key || add_to(summary, key, (json_int_t)number));
}

static int add_header(struct stacks *stacks, const pprof_t *profile, const char *path)
{
	const Pc__Pprof__ValueType *type = profile->sample_types[profile->n_sample_types - 1];
	json_t *summary = stacks->summary;
	json_auto_t *event = pc_json_text(string_at(profile, type->type));

	if (*text_field(summary, "event") && !json_equal(json_object_get(summary, "event"), event))
		return pc_fail(-EINVAL, "%s samples %s, not %s; report them apart",
		               pc_quote(path).text, pc_quote(text_of(event)).text,
		               pc_quote(text_field(summary, "event")).text);
	json_object_set(summary, "event", event);
	json_object_set_new(summary, "unit",
	                    json_string(strcmp(string_at(profile, type->unit), "nanoseconds") == 0
	                                        ? "ns"
	                                        : ""));

	for (size_t i = 0; i < profile->n_comments; i++) {
		const char *comment = string_at(profile, profile->comments[i]);

		if (!take_number(summary, "lost", comment, PC_COMMENT_LOST) &&
		    !take_number(summary, "throttled", comment, PC_COMMENT_THROTTLED) &&
		    !take_number(summary, NULL, comment, PC_COMMENT_RATE) &&
		    !json_object_get(stacks->notes, comment)) {
			json_object_set_new_nocheck(stacks->notes, comment, json_null());
			json_array_append_new(json_object_get(summary, "notes"),
			                      pc_json_text(comment));
		}
	}
	return 0;
}

int stacks_load(struct stacks *stacks, const char *path)
{
	PC_AUTO(arena_close) struct obstack arena;
	pprof_t *profile = NULL;

	arena_open(&arena);
	int r = unpack(path, &arena, &profile);
	if (r == 0)
		r = add_header(stacks, profile, path);
	if (r != 0)
		return r;

	PC_AUTO(free) size_t *by_location = calloc(profile->n_locations + 1, sizeof(*by_location));
	struct stack *grown =
		reallocarray(stacks->items, stacks->count + profile->n_samples + 1, sizeof(*grown));
	if (grown)
		stacks->items = grown;
	if (!grown || !by_location)
		return pc_fail_no_memory();

	for (size_t id = 0; id <= profile->n_locations; id++)
		by_location[id] =
			function_at(stacks, profile, id ? profile->locations[id - 1] : NULL);
	for (size_t i = 0; i < profile->n_samples; i++)
		if (!add_stack(stacks, profile, profile->samples[i], by_location))
			return pc_fail(-EINVAL, "%s is damaged at its sample %zu; record again",
			               pc_quote(path).text, i + 1);
	return 0;
}
