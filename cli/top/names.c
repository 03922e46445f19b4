#include "cli/top/names.h"

#include <string.h>

#include "cli/cgroup_identity.h"
#include "cli/output/human.h"
#include "cli/top/elision.h"
#include "libclient/support/arena.h"

#define HEX "0123456789abcdef"
#define POD "pod:"

enum {
	ID_LENGTH_MIN = 32,
	HEAD_LENGTH = 12,
	SHORT_HEAD_LENGTH = 6,
};

struct name {
	struct row *row;
	struct elision elision;
};

char *names_title_of_cgroup(const char *path, bool in_delegated)
{
	struct cgroup_identity is = cgroup_identify(path, in_delegated);
	char *title;
	int r;

	if (*is.pod_uid)
		r = asprintf(&title, POD "%s%s%s%s", is.pod_uid, *is.container_id ? "/" : "",
		             is.container_id, is.beneath);
	else if (*is.container_id)
		r = asprintf(&title, "%s%s%s:%s%s", is.unit, *is.unit ? "/" : "", is.runtime,
		             is.container_id, is.beneath);
	else
		return strdup(path);
	return r < 0 ? NULL : title;
}

/* A UUID's head is its first group, which is short already. */
static void mark_ids(struct elision *name)
{
	for (size_t at = 0; at < name->length; at++) {
		size_t digits = strspn(name->text + at, HEX);
		size_t length = digits == 8 ? strspn(name->text + at, HEX "-_") : digits;

		if (length >= ID_LENGTH_MIN) {
			size_t head = digits < HEAD_LENGTH ? digits : HEAD_LENGTH;

			memset(name->roles + at + head, BYTE_ID_TAIL, length - head);
			if (head == HEAD_LENGTH)
				memset(name->roles + at + SHORT_HEAD_LENGTH, BYTE_ID_SPARE,
				       HEAD_LENGTH - SHORT_HEAD_LENGTH);
		}
		at += length >= ID_LENGTH_MIN ? length : digits;
	}
}

static void mark_difference(struct elision *name, size_t at)
{
	while (at && (name->text[at] & 0xc0) == 0x80)
		at--;
	if (elision_is_in_word(name, at)) {
		name->roles[at] = BYTE_TELLING;
		return;
	}

	/* A word that ends here is the telling one, unless it is a suffix such as ".slice". */
	size_t start = elision_word_before(name, at);
	if (start && name->text[start - 1] == '.')
		start = elision_word_before(name, start);
	name->roles[start] = BYTE_TELLING;
	if (name->text[at] == '-' && elision_is_in_word(name, at + 1))
		name->roles[at + 1] = BYTE_TELLING;
}

/* The names are sorted, and agree up to that place. */
static void mark_differences(struct name *names, size_t count, size_t at)
{
	const char *first = names->elision.text, *last = names[count - 1].elision.text;

	while (first[at] && first[at] == last[at])
		at++;
	if (first[at] == last[at])
		return;
	/* A parent differs from its children only in being shorter. */
	if (!first[at] && names[1].elision.text[at] == '/' && last[at] == '/') {
		mark_differences(names + 1, count - 1, at);
		return;
	}
	for (size_t start = 0, end = 0; start < count; start = end) {
		while (end < count && names[end].elision.text[at] == names[start].elision.text[at])
			mark_difference(&names[end++].elision, at);
		mark_differences(names + start, end - start, at);
	}
}

static int by_text(const void *a, const void *b)
{
	const struct name *left = a, *right = b;
	int order = strcmp(left->elision.text, right->elision.text);

	return order ? order : strcmp(left->row->name, right->row->name);
}

static size_t *uses_of(struct pc_arena *arena, struct pc_map **seen, const char *shown)
{
	void **uses = pc_map_value(arena, seen, shown, strlen(shown));

	if (uses && !*uses)
		*uses = PC_NEW(arena, size_t);
	return uses ? *uses : NULL;
}

/* Counts each run of last levels, such as "/b/c" and "/c" of "/a/b/c". */
static bool count_endings(struct pc_arena *arena, struct pc_map **endings, const char *text)
{
	for (const char *slash = text; (slash = strchr(slash, '/')); slash++) {
		size_t *uses = uses_of(arena, endings, slash);

		if (!uses)
			return false;
		++*uses;
	}
	return true;
}

static void mark_first_word(struct elision *name, size_t at)
{
	while (at < name->length && !elision_is_in_word(name, at))
		at++;
	name->roles[at] = BYTE_TELLING;
}

/* They are the fewest last levels that no other name ends in. A pod is always needed. */
static void mark_needed_levels(struct pc_arena *arena, struct pc_map **endings,
                               struct elision *name)
{
	const char *last_slash = strrchr(name->text, '/');

	for (const char *slash = name->text; (slash = strchr(slash, '/')); slash++) {
		const size_t *uses = uses_of(arena, endings, slash);

		if (uses && *uses == 1)
			name->needed_from = (size_t)(slash - name->text) + 1;
	}
	if (strncmp(name->text, POD, strlen(POD)) == 0)
		name->needed_from = 0;
	mark_first_word(name, name->needed_from);
	if (last_slash)
		mark_first_word(name, (size_t)(last_slash - name->text));
}

/* Rows that would still look alike are numbered. */
static bool show(struct pc_arena *arena, struct pc_map **seen, const struct name *name)
{
	size_t room = 3 * name->elision.length + sizeof("#18446744073709551615");
	char *shown = calloc(1, room);

	free(name->row->shown);
	if (!(name->row->shown = shown))
		return false;
	elision_spell(&name->elision, shown);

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

	*ret = (struct name){ row,
		              { pc_arena_copy(arena, safe ? safe : "", length + 1), length,
		                pc_arena_alloc(arena, length + 1), 0 } };
	if (!safe || !ret->elision.text || !ret->elision.roles)
		return false;
	memset(ret->elision.roles, BYTE_PLAIN, length);
	mark_ids(&ret->elision);
	return true;
}

bool names_shorten(struct row *rows, size_t width)
{
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct name *names = pc_arena_alloc(&arena, HASH_COUNT(rows) * sizeof(*names));
	struct pc_map *seen = NULL, *endings = NULL;
	size_t count = 0;

	for (struct row *row = rows; row; row = row->hh.next)
		if (!names || !prepare(&arena, row, &names[count++]))
			return false;
	if (!count)
		return true;

	qsort(names, count, sizeof(*names), by_text);
	mark_differences(names, count, 0);
	for (const struct name *name = names; name < names + count; name++)
		if (!count_endings(&arena, &endings, name->elision.text))
			return false;
	for (struct name *name = names; name < names + count; name++) {
		mark_needed_levels(&arena, &endings, &name->elision);
		elision_fit(&name->elision, width);
		if (!show(&arena, &seen, name))
			return false;
	}
	return true;
}
