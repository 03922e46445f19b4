#include "daemon/sessions/config_patterns.h"

#include <string.h>

#include "daemon/counting/cgroup_pattern.h"
#include "daemon/ini_value.h"
#include "proto/error.h"

static bool looks_like_pattern(const char *word)
{
	return strpbrk(word, "/*") || strstr(word, ".slice") || strstr(word, ".service") ||
	       strstr(word, ".scope");
}

/* The first of the characters that is not inside braces, or else the end. */
static const char *next_outside_braces(const char *text, const char *characters)
{
	for (size_t depth = 0; *text && (depth || !strchr(characters, *text)); text++)
		depth += (*text == '{') - (depth && *text == '}');
	return text;
}

/* A pattern that passed with one of these would silently match nothing. */
static int check_leftovers(const char *pattern)
{
	const char *bracket = strrchr(pattern, '['), *brace = strchr(pattern, '{');

	if (strpbrk(pattern, ",;\"") || (bracket ? !strchr(bracket, ']') : !!strchr(pattern, ']')))
		return pc_fail(
			-EINVAL,
			"'%s' is not a whole pattern; write a list like a/*, \"b c\", job_[12]",
			pc_quote(pattern).text);
	if (brace ? !strchr(brace, '}') || strstr(brace, "..") : !!strchr(pattern, '}'))
		return pc_fail(-EINVAL,
		               "braces must list their choices, as in job_{1,2}, unlike in '%s'",
		               pc_quote(pattern).text);
	return 0;
}

/* As in the shell, braces without a comma stand for themselves. */
static const char *first_choice(const char *pattern)
{
	for (const char *brace = pattern; (brace = strchr(brace, '{')); brace++)
		if (*next_outside_braces(brace + 1, ",}") == ',' &&
		    *next_outside_braces(brace + 1, "}"))
			return brace;
	return NULL;
}

/* Each call that does not recur adds to the list or fails, so the list's size bounds the work. */
static int add_expanded(const char *pattern, char *list)
{
	const char *brace = first_choice(pattern);
	int r = 0;

	if (!brace) {
		r = check_leftovers(pattern);
		return r < 0 ? r : cgroup_patterns_append(list, PATTERNS_SIZE, pattern);
	}

	const char *closing = next_outside_braces(brace + 1, "}");
	for (const char *start = brace + 1, *end; r == 0 && start <= closing; start = end + 1) {
		end = next_outside_braces(start, ",}");
		struct phrase choice = phrase("%.*s", (int)(end - start), start);

		r = add_expanded(phrase("%.*s%s%s", (int)(brace - pattern), pattern,
		                        pc_text_trim(choice.text), closing + 1)
		                         .text,
		                 list);
	}
	return r;
}

static bool next_word(const char **text, struct phrase *ret)
{
	const char *start = *text + strspn(*text, " \t");

	*text = next_outside_braces(start, " \t");
	*ret = phrase("%.*s", (int)(*text - start), start);
	return *start;
}

/* Whether a cgroup exists whose path has these very spaces. Those beneath it may come later. */
static bool spaces_are_in_a_name(const char *item)
{
	const char *space = strrchr(item, ' ');

	return space && cgroup_pattern_has_match(
				phrase("%.*s", (int)(strchrnul(space, '/') - item), item).text);
}

static int add_unquoted(const char *item, char *list)
{
	struct phrase word;
	int r = 0;

	if (!*next_outside_braces(item, " \t") || spaces_are_in_a_name(item))
		return add_expanded(item, list);
	for (const char *rest = item; r == 0 && next_word(&rest, &word);)
		r = looks_like_pattern(word.text)
		            ? add_expanded(word.text, list)
		            : pc_fail(-EINVAL,
		                      "'%s' may be one pattern or several; put one in quotes, or "
		                      "commas between several",
		                      pc_quote(item).text);
	return r;
}

int config_patterns_add(const struct ini_reader *reader, const char *value,
                        char list[PATTERNS_SIZE])
{
	struct ini_text written;
	struct ini_list patterns;

	int r = ini_value_with_more_items(reader, value, looks_like_pattern, &written);
	if (r == 0)
		r = ini_list_parse(written.text, &patterns);
	for (size_t i = 0; r == 0 && i < patterns.count; i++)
		r = patterns.items[i].is_quoted ? add_expanded(patterns.items[i].name.text, list)
		                                : add_unquoted(patterns.items[i].name.text, list);
	return r;
}

void config_patterns_print(const char *list, FILE *out)
{
	char copy[PATTERNS_SIZE], *rest = copy;

	snprintf(copy, sizeof(copy), "%s", list);
	for (bool is_first = true; *list && rest; is_first = false)
		ini_print_item(strsep(&rest, ","), is_first, out);
}
