#include "daemon/sessions/config_groups.h"

#include <grp.h>
#include <string.h>

#include "daemon/ini_value.h"
#include "daemon/log.h"
#include "proto/error.h"
#include "proto/text.h"

struct words {
	size_t count;
	char *each[INI_MAX_LINE / 2];
};

static bool find_group(const char *name, gid_t *ret)
{
	const struct group *group = getgrnam(name);
	uint64_t gid = group ? group->gr_gid : 0;

	if (!group && !pc_text_to_number(name, UINT32_MAX - 1, &gid))
		return false;
	*ret = (gid_t)gid;
	return true;
}

static bool is_group(const char *name)
{
	return find_group(name, &(gid_t){ 0 });
}

/* A directory outage should not stop the daemon. */
static int add_group(const struct ini_reader *reader, const char *name, const char *hint,
                     struct group_list *list)
{
	gid_t gid;

	if (!find_group(name, &gid)) {
		log_line(LOG_WARNING, "%s, line %u: there is no group '%s', so it grants nothing%s",
		         pc_quote(reader->path).text, reader->line, pc_quote(name).text, hint);
		return 0;
	}
	for (size_t i = 0; i < list->count; i++)
		if (list->gids[i] == gid)
			return 0;
	if (list->count == PC_LENGTH(list->gids))
		return pc_fail(-EINVAL, "a list may have at most %zu groups",
		               PC_LENGTH(list->gids));
	list->gids[list->count++] = gid;
	return 0;
}

/* In place. A backslash is part of a name, as in DOMAIN\users, unless it escapes a space. */
static void split_words(char *text, struct words *ret)
{
	ret->count = 0;
	while (*(text += strspn(text, " \t"))) {
		char *end = ret->each[ret->count++] = text;

		for (; *text && !strchr(" \t", *text); text++) {
			text += text[0] == '\\' && text[1] == ' ';
			*end++ = *text;
		}
		text += *text != '\0';
		*end = '\0';
	}
}

/* How many words, from the first on, are together the longest name of a group. At least one. */
static size_t longest_name(char *const *words, size_t count, struct phrase *ret)
{
	struct phrase joined = *ret = phrase("%s", words[0]);
	size_t longest = 1;

	for (size_t i = 1; i < count; i++) {
		joined = phrase("%s %s", joined.text, words[i]);
		if (is_group(joined.text)) {
			*ret = joined;
			longest = i + 1;
		}
	}
	return longest;
}

static bool are_groups(char *const *words, size_t count)
{
	while (count && is_group(words[count - 1]))
		count--;
	return !count;
}

/* Spaces separate groups, but someone who writes "domain users" bare does not mean "users". */
static int add_unquoted(const struct ini_reader *reader, struct ini_text item,
                        struct group_list *list)
{
	struct pc_quoted written = pc_quote(item.text);
	struct words words;
	struct phrase name;
	int r = 0;

	if (strpbrk(item.text, "{}[]"))
		return pc_fail(-EINVAL,
		               "'%s' has a bracket or a brace; write groups like a, \"b c\"",
		               written.text);
	split_words(item.text, &words);
	if (words.count > 1 && reader->had_unusual_space)
		return pc_fail(
			-EINVAL,
			"the line has a no-break space, so '%s' may be one group or several; "
			"put one in quotes, or commas between several",
			written.text);

	for (size_t i = 0, length; r == 0 && i < words.count; i += length) {
		length = longest_name(words.each + i, words.count - i, &name);
		if (length > 1 && are_groups(words.each + i, length))
			return pc_fail(-EINVAL,
			               "'%s' is a group, and so is each of its words; put it in "
			               "quotes, or commas between them",
			               pc_quote(name.text).text);
		/* While the directory is down, the rest of its name may be some local group's. */
		if (i + length < words.count && !is_group(name.text))
			return add_group(reader, name.text,
			                 ", nor do the words after it; put a name with spaces in "
			                 "quotes, and commas between names",
			                 list);
		r = add_group(reader, name.text,
		              words.count > 1 ? "; a name with spaces needs quotes" : "", list);
	}
	return r;
}

int config_groups_add(const struct ini_reader *reader, const char *value, struct group_list *list)
{
	struct ini_list names;

	int r = ini_refuse_more_items(reader, is_group);
	if (r == 0)
		r = ini_list_parse(value, &names);
	for (size_t i = 0; r == 0 && i < names.count; i++) {
		const struct ini_item *item = &names.items[i];
		const char *hint =
			strchr(item->name.text, ' ') ? "; a quoted name is one name" : "";

		r = item->is_quoted ? add_group(reader, item->name.text, hint, list)
		                    : add_unquoted(reader, item->name, list);
	}
	return r;
}

void config_groups_print(const struct group_list *list, FILE *out)
{
	for (size_t i = 0; i < list->count; i++) {
		const struct group *group = getgrgid(list->gids[i]);

		ini_print_item(group ? group->gr_name : phrase("%u", list->gids[i]).text, !i, out);
	}
}
