#include "daemon/ini_value.h"

#include <string.h>

#include "proto/error.h"
#include "proto/text.h"

#define BLANKS " \t"

/* Languages differ on which of these opens and which closes, so any closes any of its kind. */
static size_t double_quote_at(const char *text)
{
	static const char *const quotes[] = {
		"\"", "\u201c", "\u201d", "\u201e", "\u00ab", "\u00bb"
	};

	return pc_text_starts_with_any(text, quotes, PC_LENGTH(quotes));
}

static size_t single_quote_at(const char *text)
{
	static const char *const quotes[] = { "'", "`", "\u2018", "\u2019", "\u201a" };

	return pc_text_starts_with_any(text, quotes, PC_LENGTH(quotes));
}

static size_t quote_at(const char *text)
{
	return double_quote_at(text) + single_quote_at(text);
}

static const char *closing_quote(const char *text)
{
	size_t (*same_kind)(const char *) =
		double_quote_at(text) ? double_quote_at : single_quote_at;

	for (const char *at = text + quote_at(text); quote_at(text) && *at; at++)
		if (same_kind(at))
			return at;
	return NULL;
}

size_t ini_quoted_length(const char *text)
{
	const char *closing = closing_quote(text);

	return closing ? (size_t)(closing - text) + quote_at(closing) : 0;
}

static struct ini_text trimmed(const char *start, const char *end)
{
	struct ini_text copy, result;

	snprintf(copy.text, sizeof(copy.text), "%.*s", (int)(end - start), start);
	snprintf(result.text, sizeof(result.text), "%s", pc_text_trim(copy.text));
	return result;
}

static bool is_all_quoted(const char *value)
{
	return *value && !value[ini_quoted_length(value)];
}

struct ini_text ini_unquote(const char *value)
{
	return is_all_quoted(value) ? trimmed(value + quote_at(value), closing_quote(value))
	                            : trimmed(value, strchr(value, '\0'));
}

struct ini_text ini_blank_quotes(const char *value)
{
	char copy[INI_MAX_LINE], *end = copy;

	while (*value && end < copy + sizeof(copy) - 1) {
		size_t length = quote_at(value);

		*end++ = (char)(length ? ' ' : *value);
		value += length ? length : 1;
	}
	*end = '\0';
	return trimmed(copy, end);
}

static void add_item(struct ini_list *list, const char *start, const char *end, bool is_quoted)
{
	struct ini_item item = { trimmed(start, end), is_quoted };

	if (*item.name.text && list->count < PC_LENGTH(list->items))
		list->items[list->count++] = item;
}

/* An item ends at one of the separators, unless that is inside braces. */
static const char *end_of_item(const char *start, const char *separators, bool ends_at_quote)
{
	const char *at = start;

	for (size_t depth = 0; *at && (depth || !strchr(separators, *at)); at++) {
		if (ends_at_quote &&
		    (double_quote_at(at) ||
		     (at > start && strchr(BLANKS, at[-1]) && single_quote_at(at))))
			break;
		depth += (*at == '{') - (depth && *at == '}');
	}
	return at;
}

static int fail_quotes(const char *value)
{
	return pc_fail(-EINVAL,
	               "the quotes in %s do not enclose whole names; write a list like \"a b\", c",
	               pc_quote(value).text);
}

int ini_list_parse(const char *value, struct ini_list *ret)
{
	struct ini_text inner = ini_unquote(value);
	const char *end;

	ret->count = 0;
	if (is_all_quoted(value)) {
		for (const char *at = inner.text; *at; at = end + (*end != '\0'))
			add_item(ret, at, end = end_of_item(at, ",", false), true);
		return 0;
	}

	for (const char *at = value; *(at += strspn(at, BLANKS ",;")); at = end) {
		const char *closing = closing_quote(at);

		if (quote_at(at) && !closing)
			return fail_quotes(value);
		end = closing ? closing + quote_at(closing) : end_of_item(at, ",;", true);
		if (*end && !strchr(BLANKS ",;", *end) && (closing || !strchr(BLANKS, end[-1])))
			return fail_quotes(value);
		add_item(ret, at + quote_at(at), closing ? closing : end, closing != NULL);
	}
	return 0;
}

static int fail_semicolon(const struct ini_reader *reader)
{
	return pc_fail(-EINVAL,
	               "is ';%s' a comment? If so, put a space before the semicolon; if not, do "
	               "without the semicolon",
	               pc_quote(reader->after_semicolon).text);
}

/* Counts the items among the words. Words in a row are prose, unless each is an item. */
static bool is_prose(char *words, bool (*is_item)(const char *word), size_t *n_items)
{
	size_t n_words = 0, n_before = *n_items;
	char *rest;

	for (char *word = strtok_r(words, BLANKS, &rest); word;
	     word = strtok_r(NULL, BLANKS, &rest)) {
		n_words++;
		*n_items += strpbrk(word, "{}") || is_item(word);
	}
	return n_words > 1 && *n_items - n_before < n_words;
}

/* Returns 1 if what follows the semicolon is items, and 0 if it is a comment. */
static int has_more_items(const struct ini_reader *reader, bool (*is_item)(const char *word))
{
	const char *tail = reader->after_semicolon;
	struct ini_text parts = ini_blank_quotes(tail);
	size_t n_items = 0;

	/* A quoted name may have several words. */
	const char *first = tail + strspn(tail, BLANKS);
	size_t length = ini_quoted_length(first);
	if (length && strchr(",;", first[length + strspn(first + length, BLANKS)]))
		return 1;
	for (char *rest = parts.text; rest;)
		if (is_prose(strsep(&rest, ",;"), is_item, &n_items))
			return 0;
	if (n_items)
		return 1;
	return !*tail || strchr(BLANKS, *tail) ? 0 : fail_semicolon(reader);
}

int ini_value_with_more_items(const struct ini_reader *reader, const char *value,
                              bool (*is_item)(const char *word), struct ini_text *ret)
{
	int r = has_more_items(reader, is_item);

	if (r < 0)
		return r;
	if ((size_t)snprintf(ret->text, sizeof(ret->text), "%s%s%s", value, r ? ";" : "",
	                     r ? reader->after_semicolon : "") >= sizeof(ret->text))
		return pc_fail(-EINVAL, "the line is longer than %d characters", INI_MAX_LINE - 2);
	return 0;
}

int ini_refuse_more_items(const struct ini_reader *reader, bool (*is_item)(const char *word))
{
	return has_more_items(reader, is_item) == 0 ? 0 : fail_semicolon(reader);
}

struct ini_text ini_key_after_semicolon(const struct ini_reader *reader)
{
	const char *tail = reader->after_semicolon, *equals = strchr(tail, '=');
	struct ini_text key = trimmed(tail, equals ? equals : tail);

	return strpbrk(key.text, BLANKS "/") ? (struct ini_text){ "" } : key;
}

int ini_fail_two_entries(const struct ini_reader *reader)
{
	return pc_fail(-EINVAL,
	               "'%s' would be taken for a comment; give it a line of its own, or put a "
	               "space before the semicolon",
	               pc_quote(ini_key_after_semicolon(reader).text).text);
}

void ini_print_item(const char *name, bool is_first, FILE *out)
{
	const char *quote = strpbrk(name, BLANKS ",;#") ? "\"" : "";
	char safe[4 * INI_MAX_LINE];

	pc_text_escape(name, PC_ESCAPE_CONTROLS, safe, sizeof(safe));
	fprintf(out, "%s %s%s%s", is_first ? "" : ",", quote, safe, quote);
}
