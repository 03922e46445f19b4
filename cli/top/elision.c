#include "cli/top/elision.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#define ELLIPSIS "…"

struct fitting {
	struct elision *name;
	size_t width;
	size_t at_least; /* what the name takes now, so that a long one is seldom measured */
};

/* A colon does not part words, so that "pod:" stays with its id. */
bool elision_is_in_word(const struct elision *name, size_t at)
{
	char byte = name->text[at];

	return isalnum((unsigned char)byte) || (byte & 0x80) || (byte && strchr("_:@\\", byte)) ||
	       name->roles[at] == BYTE_ID_TAIL;
}

size_t elision_word_before(const struct elision *name, size_t end)
{
	while (end && !elision_is_in_word(name, end - 1))
		end--;
	while (end && elision_is_in_word(name, end - 1))
		end--;
	return end;
}

/* One for each gap. An id's tail has one only before a digit that must be shown. */
static bool has_ellipsis_at(const struct elision *name, size_t at)
{
	if (name->roles[at] == BYTE_DROPPED)
		return !at || name->roles[at - 1] != BYTE_DROPPED;
	return name->roles[at] == BYTE_ID_TAIL && name->roles[at + 1] == BYTE_TELLING &&
	       isxdigit((unsigned char)name->text[at + 1]);
}

size_t elision_spell(const struct elision *name, char *copy)
{
	size_t width = 0;

	for (size_t at = 0; at < name->length; at++) {
		bool is_gap = has_ellipsis_at(name, at), is_shown = name->roles[at] > BYTE_ID_TAIL;

		width += is_gap || is_shown;
		if (copy && is_gap)
			copy = stpcpy(copy, ELLIPSIS);
		else if (copy && is_shown)
			*copy++ = name->text[at];
	}
	return width;
}

static bool fits(struct fitting *fitting)
{
	if (fitting->at_least <= fitting->width)
		fitting->at_least = elision_spell(fitting->name, NULL);
	return fitting->at_least <= fitting->width;
}

static bool is_telling(const struct elision *name, size_t start, size_t end)
{
	return memchr(name->roles + start, BYTE_TELLING, end - start);
}

static bool is_separator(const struct elision *name, size_t at)
{
	return name->roles[at] != BYTE_DROPPED && name->text[at] != '/' &&
	       !elision_is_in_word(name, at);
}

/* The separators beside it go too. A slash stays, unless nothing is left on either side of it. */
static void drop(struct fitting *fitting, size_t start, size_t end)
{
	struct elision *name = fitting->name;

	while (start && is_separator(name, start - 1))
		start--;
	while (end < name->length && (name->roles[end] == BYTE_ID_TAIL || is_separator(name, end)))
		end++;
	if (start && name->text[start - 1] == '/' &&
	    (start == 1 || name->roles[start - 2] == BYTE_DROPPED))
		start--;
	if (end + 1 < name->length && name->text[end] == '/' &&
	    name->roles[end + 1] == BYTE_DROPPED)
		end++;
	memset(name->roles + start, BYTE_DROPPED, end - start);
	/* Two gaps may have become one. */
	fitting->at_least -= MIN(fitting->at_least, end - start + 1);
}

/* From the left, of those that end before the limit. */
static void drop_levels(struct fitting *fitting, size_t limit, bool even_telling)
{
	const struct elision *name = fitting->name;

	for (size_t start = 0, end; !fits(fitting); start = end + 1) {
		end = start + strcspn(name->text + start, "/");
		if (end >= limit)
			return;
		if (end > start && (even_telling || !is_telling(name, start, end)))
			drop(fitting, start, end);
	}
}

/* Such as ".service". */
static void drop_suffix(struct fitting *fitting)
{
	const struct elision *name = fitting->name;
	size_t start = elision_word_before(name, name->length);

	if (start && name->text[start - 1] == '.' && !is_telling(name, start, name->length) &&
	    !fits(fitting))
		drop(fitting, start, name->length);
}

/* From the right. With even_telling, only the last telling word of each level is left. */
static void drop_words(struct fitting *fitting, bool even_telling)
{
	const struct elision *name = fitting->name;
	bool level_is_told = false;

	for (size_t end = name->length, start; end && !fits(fitting); end = start) {
		start = end - 1;
		level_is_told &= name->text[start] != '/';
		if (!elision_is_in_word(name, start))
			continue;
		start = elision_word_before(name, end);

		bool tells = is_telling(name, start, end);
		if (!tells || (even_telling && level_is_told))
			drop(fitting, start, end);
		level_is_told |= tells;
	}
}

/* From the right. A character has the role of its first byte. */
static void drop_characters(struct fitting *fitting, enum byte_role role)
{
	const struct elision *name = fitting->name;

	for (size_t end = name->length, start; end && !fits(fitting); end = start) {
		for (start = end - 1; start && (name->text[start] & 0xc0) == 0x80;)
			start--;
		if (name->roles[start] == role)
			drop(fitting, start, end);
	}
}

void elision_fit(struct elision *name, size_t width)
{
	struct fitting fitting = { name, width, 0 };

	drop_levels(&fitting, name->length, false);
	drop_levels(&fitting, name->needed_from, true);
	drop_suffix(&fitting);
	drop_characters(&fitting, BYTE_ID_SPARE);
	drop_words(&fitting, false);
	drop_words(&fitting, true);
	drop_characters(&fitting, BYTE_PLAIN);
	drop_characters(&fitting, BYTE_TELLING);
}
