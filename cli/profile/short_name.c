#include "cli/profile/short_name.h"

#include <string.h>
#include <sys/param.h>

#include "libclient/support/cxx_name.h"
#include "proto/text.h"

#define INLINED " (inlined)"
#define PARAMETERS "(...)"

enum {
	WIDTH_MIN = 8,
};

/* The bracket that the last byte closes, or NULL. */
static const char *opening_of(const char *name, size_t end, char opening)
{
	int depth = 0;

	for (const char *at = name + end; at-- > name;)
		if (!(depth += (*at == name[end - 1]) - (*at == opening)))
			return at;
	return NULL;
}

/* Where remarks such as " [clone .cold]" or "::{OpenMP at line 7}" begin, or else the end. */
static size_t start_of_remarks(const char *name)
{
	static const char *const openings[] = { " [", " (", "::{" };
	static const char closings[] = "])}";
	size_t end = strlen(name);

	for (const char *closing; end && (closing = strchr(closings, name[end - 1]));) {
		const char *opening = openings[closing - closings];
		size_t lead = strlen(opening) - 1;
		const char *bracket = opening_of(name, end, opening[lead]);

		if (!bracket || bracket <= name + lead ||
		    strncmp(bracket - lead, opening, lead) != 0)
			break;
		end = (size_t)(bracket - name) - lead;
	}
	return end;
}

/* Without its remarks, a C++ name ends in parameters. So does Java's, but it has dots for "::". */
static bool is_cxx(const char *name)
{
	const char *last = strrchr(name, ')');

	return last && last > name && (!last[1] || strstr(" const && const & const&", last + 1)) &&
	       (strstr(name, "::") || strstr(name, ">("));
}

/* It loses its return type and its parameters. For the caller to free. */
static char *without_signature(const char *name)
{
	char *bare = malloc(strlen(name) + sizeof(PARAMETERS));

	if (!bare)
		return NULL;
	stpcpy(bare, name);
	pc_shorten_cxx_name(bare);
	stpcpy(bare + strlen(bare), strrchr(name, ')')[-1] == '(' ? "()" : PARAMETERS);
	return bare;
}

/* A plain name is known by its start, a name in a scope by its end, and one with a path by both. */
static const char *cut_to_width(struct pc_arena *arena, const char *name, size_t width)
{
	if (strlen(name) <= width)
		return name;

	size_t head = strstr(name, "::") ? 0 : strpbrk(name, ":./") ? width / 3 : width - 1;
	size_t tail = strlen(name) - (width - head - 1);

	while (head && (name[head] & 0xc0) == 0x80)
		head--;
	while ((name[tail] & 0xc0) == 0x80)
		tail++;
	return pc_arena_format(arena, "%.*s…%s", (int)head, name, name + tail);
}

const char *short_name(struct pc_arena *arena, const char *name, size_t width)
{
	if (strlen(name) <= (width = MAX(width, WIDTH_MIN)))
		return name;

	const char *remarks = name + start_of_remarks(name);
	size_t room = width - MIN(width, strlen(remarks));
	PC_AUTO(free) char *core = strndup(name, (size_t)(remarks - name));

	if (core)
		pc_fold_brackets(core, 1);
	if (core && strlen(core) > room && is_cxx(core)) {
		PC_AUTO(free) char *whole = PC_MOVE(core);

		core = without_signature(whole);
	}
	arena->has_failed |= !core;
	if (!core)
		return "";
	/* Rust's "<Type as Trait>::method" has its subject in its first brackets. */
	if (strlen(core) > room)
		pc_fold_brackets(core + (*core == '<'), 0);

	char *parameters = strrchr(core, '(');
	if (strlen(core) > room && parameters && parameters != core &&
	    strcmp(parameters, PARAMETERS) == 0)
		*parameters = '\0';
	if (room < WIDTH_MIN)
		return cut_to_width(arena, pc_arena_format(arena, "%s%s", core, remarks), width);
	return pc_arena_format(arena, "%s%s", cut_to_width(arena, core, room), remarks);
}

/* How many different names have come out so, with this one. */
static size_t count_use(struct name_labels *labels, const char *label)
{
	void **count = pc_map_value(labels->arena, &labels->counts, label, strlen(label));

	if (count)
		*count = (void *)((uintptr_t)*count + 1);
	return count ? (uintptr_t)*count : 1;
}

const char *name_label(struct name_labels *labels, const char *name, size_t width)
{
	struct pc_arena *arena = labels->arena;

	if (strlen(name) <= width)
		return name;
	labels->has_shortened = true;

	void **known = pc_map_value(arena, &labels->by_name, name, strlen(name));
	if (known && *known)
		return *known;

	const char *label = short_name(arena, name, width);
	size_t count = count_use(labels, label);
	if (count > 1) {
		struct phrase number = phrase(" #%zu", count);

		label = pc_arena_format(arena, "%s%s",
		                        short_name(arena, name, width - strlen(number.text)),
		                        number.text);
	}
	if (known)
		*known = (void *)label;
	return label;
}

const char *function_label(struct name_labels *labels, const char *name, bool is_inlined,
                           size_t width)
{
	if (!is_inlined)
		return name_label(labels, name, width);
	return pc_arena_format(labels->arena, "%s" INLINED,
	                       name_label(labels, name, width - strlen(INLINED)));
}
