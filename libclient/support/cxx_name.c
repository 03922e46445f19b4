#include "libclient/support/cxx_name.h"

#include <string.h>

enum {
	TEMPLATE_ARGUMENTS_MAX = 32, /* in bytes */
};

#define ANONYMOUS "(anonymous namespace)::"

static bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Of the identifier that begins here, with the signs of an operator, since those are no brackets.
 */
static size_t word_length(const char *at)
{
	size_t length = strcspn(at, " :,*&()<>{}[]=!+-/%^|~");

	if (length != strlen("operator") || !starts_with(at, "operator"))
		return length;
	if (starts_with(at + length, "()"))
		return length + 2;
	if (at[length] == ' ')
		return length + strcspn(at + length, "(");
	length += strspn(at + length, at[length] == '<' ? "<=>" : ">=!+-*/%^&|~,[]");
	return length + (at[length] == ' ');
}

/* Up to and with the bracket that closes the first. */
static size_t group_length(const char *group)
{
	const char *at = group;
	int depth = 0;

	do {
		at += word_length(at);
		if (!*at)
			break;
		depth += (strchr("(<{[", *at) != NULL) - (strchr(")>}]", *at) != NULL);
		at += starts_with(at, "->") ? 2 : 1;
	} while (depth > 0);
	return (size_t)(at - group);
}

/* What follows a member function's parameters. */
static size_t qualifiers_length(const char *text)
{
	static const char *const qualifiers[] = { " const", " volatile", " &&", " &" };
	size_t length = 0;

	for (size_t i = 0; i < PC_LENGTH(qualifiers); i++)
		if (starts_with(text + length, qualifiers[i]))
			length += strlen(qualifiers[i]);
	return length;
}

void pc_shorten_cxx_name(char *name)
{
	char *out = name;

	for (const char *at = name; *at;) {
		size_t length = word_length(at);
		const char *instead = NULL;

		if (!length)
			length = strchr("(<{[", *at) ? group_length(at) : 1;
		if (starts_with(at, ANONYMOUS)) {
			length += strlen("::");
			instead = "";
		} else if (*at == '(' || *at == '[') {
			length += qualifiers_length(at + length);
			instead = "";
		} else if (starts_with(at, "{lambda(")) {
			instead = "{lambda}";
		} else if (*at == '<' && length > TEMPLATE_ARGUMENTS_MAX) {
			instead = "<...>";
		} else if (*at == ' ') {
			/* All so far was the return type. */
			out = name;
			instead = "";
		}
		size_t kept = instead ? strlen(instead) : length;
		out = (char *)memmove(out, instead ? instead : at, kept) + kept;
		at += length;
	}
	*out = '\0';
}

void pc_fold_brackets(char *name, unsigned levels)
{
	char *out = name;
	unsigned depth = 0;

	for (const char *at = name; *at;) {
		size_t length = starts_with(at, "->") ? 2 : word_length(at);
		const char *instead = NULL;

		if (starts_with(at, ANONYMOUS)) {
			length = strlen(ANONYMOUS);
			instead = "";
		} else if (!length && strchr("<(", *at) && depth == levels) {
			length = group_length(at);
			if (length > strlen("<...>") && at[length - 1] == (*at == '<' ? '>' : ')'))
				instead = *at == '<' ? "<...>" : "(...)";
		} else if (!length) {
			length = 1;
			depth += strchr("<(", *at) != NULL;
			depth -= depth && strchr(">)", *at);
		}
		size_t kept = instead ? strlen(instead) : length;
		out = (char *)memmove(out, instead ? instead : at, kept) + kept;
		at += length;
	}
	*out = '\0';
}
