#include "cli/top/names.h"

#include <ctype.h>
#include <string.h>

#include "cli/cgroup_identity.h"
#include "cli/output/human.h"
#include "libclient/support/arena.h"

#define HEX "0123456789abcdef"
#define ELLIPSIS "…"

enum {
	ID_LENGTH_MIN = 32,
	HEAD_LENGTH = 12,
};

/* What each byte of a name is worth. The least goes first. */
enum {
	WORTH_DROPPED,
	WORTH_ID_TAIL, /* never shown, and with no ellipsis for it */
	WORTH_COMMON,
	WORTH_HEAD =
		WORTH_COMMON + HEAD_LENGTH, /* a word's first byte; each next is worth one less */
	WORTH_DIFFERENCE,
};

struct name {
	struct row *row;
	const char *text; /* safe for a terminal */
	size_t length;
	uint8_t *worth;
};

char *names_title_of_cgroup(const char *path, bool in_delegated)
{
	struct cgroup_identity is = cgroup_identify(path, in_delegated);
	char *title;
	int r;

	if (*is.pod_uid)
		r = asprintf(&title, "pod:%s%s%s%s", is.pod_uid, *is.container_id ? "/" : "",
		             is.container_id, is.beneath);
	else if (*is.container_id)
		r = asprintf(&title, "%s%s%s:%s%s", is.unit, *is.unit ? "/" : "", is.runtime,
		             is.container_id, is.beneath);
	else
		return strdup(path);
	return r < 0 ? NULL : title;
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

static bool is_in_word(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_' || (byte & 0x80);
}

static void raise_worth(struct name *name, size_t at, size_t worth)
{
	if (name->worth[at] < worth)
		name->worth[at] = (uint8_t)worth;
}

/* A UUID's head is its first group. */
static void mark_ids(struct name *name)
{
	for (size_t at = 0; at < name->length; at++) {
		size_t digits = strspn(name->text + at, HEX);
		size_t length = digits == 8 ? strspn(name->text + at, HEX "-_") : digits;

		for (size_t i = 0; length >= ID_LENGTH_MIN && i < length; i++)
			name->worth[at + i] =
				(uint8_t)(i < digits && i < HEAD_LENGTH ? WORTH_HEAD - i
			                                                : WORTH_ID_TAIL);
		at += length >= ID_LENGTH_MIN ? length : digits;
	}
}

/* With the word that it is in, so that the row reads "job_17" and not just "7". */
static void mark_difference(struct name *name, size_t at)
{
	/* A name that ends here is known by its last word, or by its id's head. */
	if (at == name->length && (!at || name->worth[--at] == WORTH_ID_TAIL))
		return;
	while (at && continues_character(name->text[at]))
		at--;
	bool is_in_id = name->worth[at] == WORTH_ID_TAIL;
	name->worth[at] = WORTH_DIFFERENCE;
	if (is_in_id)
		return;

	size_t start = at + !is_in_word(name->text[at]);
	while (start && is_in_word(name->text[start - 1]))
		start--;
	for (size_t i = 0; i < HEAD_LENGTH && is_in_word(name->text[start + i]); i++)
		if (name->worth[start + i] != WORTH_ID_TAIL)
			raise_worth(name, start + i, WORTH_HEAD - i);
}

/* The names are sorted, and agree up to that place. */
static void mark_differences(struct name *names, size_t count, size_t at)
{
	const char *first = names->text, *last = names[count - 1].text;

	while (first[at] && first[at] == last[at])
		at++;
	if (first[at] == last[at])
		return;
	for (size_t start = 0, end = 0; start < count; start = end) {
		while (end < count && names[end].text[at] == names[start].text[at])
			mark_difference(&names[end++], at);
		mark_differences(names + start, end - start, at);
	}
}

/* One for each gap. An id's tail has one only before a digit that must be shown. */
static bool has_ellipsis_at(const struct name *name, size_t at)
{
	if (name->worth[at] == WORTH_DROPPED)
		return !at || name->worth[at - 1] != WORTH_DROPPED;
	return name->worth[at] == WORTH_ID_TAIL && name->worth[at + 1] == WORTH_DIFFERENCE &&
	       isxdigit((unsigned char)name->text[at + 1]);
}

/* In bytes of the name, which is never less than in columns. The copy may be NULL. */
static size_t spell(const struct name *name, char *copy)
{
	size_t width = 0;

	for (size_t at = 0; at < name->length; at++) {
		uint8_t worth = name->worth[at];
		bool is_gap = has_ellipsis_at(name, at);

		width += is_gap || worth > WORTH_ID_TAIL;
		if (copy && is_gap)
			copy = stpcpy(copy, ELLIPSIS);
		else if (copy && worth > WORTH_ID_TAIL)
			*copy++ = name->text[at];
	}
	return width;
}

static void drop_character(struct name *name, size_t at)
{
	do
		name->worth[at++] = WORTH_DROPPED;
	while (at < name->length &&
	       (continues_character(name->text[at]) || name->worth[at] == WORTH_ID_TAIL));
}

static void fit(struct name *name, size_t width)
{
	size_t now = spell(name, NULL);

	/* A character is worth what its first byte is. */
	for (size_t at = 1; at < name->length; at++)
		if (continues_character(name->text[at]))
			name->worth[at] = name->worth[at - 1];
	for (int worth = WORTH_COMMON; worth <= WORTH_DIFFERENCE && now > width; worth++) {
		for (size_t at = 0; at < name->length && now > width; at++) {
			if (name->worth[at] != worth)
				continue;
			drop_character(name, at);
			/* Each saves about one, so the name is measured only when it may fit. */
			if (--now <= width)
				now = spell(name, NULL);
		}
	}
}

static int by_text(const void *a, const void *b)
{
	const struct name *left = a, *right = b;
	int order = strcmp(left->text, right->text);

	return order ? order : strcmp(left->row->name, right->row->name);
}

static size_t *uses_of(struct pc_arena *arena, struct pc_map **seen, const char *shown)
{
	void **uses = pc_map_value(arena, seen, shown, strlen(shown));

	if (uses && !*uses)
		*uses = PC_NEW(arena, size_t);
	return uses ? *uses : NULL;
}

/* Rows that would still look alike are numbered. */
static bool show(struct pc_arena *arena, struct pc_map **seen, const struct name *name)
{
	size_t room = strlen(ELLIPSIS) * name->length + sizeof("#18446744073709551615");
	char *shown = calloc(1, room);

	free(name->row->shown);
	if (!(name->row->shown = shown))
		return false;
	spell(name, shown);

	size_t length = strlen(shown), *alike = uses_of(arena, seen, shown), *uses = alike;
	/* Another row's own name may end in such a number. */
	while (uses && *uses) {
		snprintf(shown + length, room - length, "#%zu", ++*alike);
		uses = uses_of(arena, seen, shown);
	}
	if (uses)
		*uses = 1;
	return uses;
}

static bool prepare(struct pc_arena *arena, struct row *row, struct name *ret)
{
	PC_AUTO(free) char *safe = safe_copy(row->title ? row->title : row->name);
	size_t length = safe ? strlen(safe) : 0;

	*ret = (struct name){ row, pc_arena_copy(arena, safe ? safe : "", length + 1), length,
		              pc_arena_alloc(arena, length + 1) };
	if (!safe || !ret->text || !ret->worth)
		return false;
	memset(ret->worth, WORTH_COMMON, length);
	mark_ids(ret);
	return true;
}

bool names_shorten(struct row *rows, size_t width)
{
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct name *names = pc_arena_alloc(&arena, HASH_COUNT(rows) * sizeof(*names));
	struct pc_map *seen = NULL;
	size_t count = 0;

	for (struct row *row = rows; row; row = row->hh.next)
		if (!names || !prepare(&arena, row, &names[count++]))
			return false;
	if (!count)
		return true;

	qsort(names, count, sizeof(*names), by_text);
	mark_differences(names, count, 0);
	for (struct name *name = names; name < names + count; name++) {
		fit(name, width);
		if (!show(&arena, &seen, name))
			return false;
	}
	return true;
}
