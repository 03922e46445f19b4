#include "libclient/interpose/namer/function_name.h"

#include <string.h>

#include "libclient/profile/writer/symbols.h"

enum {
	TEMPLATE_ARGUMENTS_MAX = 32, /* in bytes */
};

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
		at++;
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

/* In place, since no part grows. */
static void shorten(char *name)
{
	char *out = name;

	for (const char *at = name; *at;) {
		size_t length = word_length(at);
		const char *instead = NULL;

		if (!length)
			length = strchr("(<{[", *at) ? group_length(at) : 1;
		if (starts_with(at, "(anonymous namespace)::")) {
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

/* gfortran makes "__module_MOD_name" or "name_". */
static void write_fortran(const char *name, char *out, size_t size)
{
	const char *separator = strstr(name, "_MOD_");
	int length = (int)strlen(name);

	if (separator && starts_with(name, "__") && separator > name + 2) {
		snprintf(out, size, "%.*s::%s", (int)(separator - name - 2), name + 2,
		         separator + strlen("_MOD_"));
		return;
	}
	if (strcmp(name, "MAIN__") == 0)
		length = (int)strlen("MAIN");
	else if (length > 1 && name[length - 1] == '_')
		length--;
	snprintf(out, size, "%.*s", length, name);
}

void pc_function_name(const char *symbol, bool is_fortran, char *out, size_t size)
{
	/* A dot begins a suffix such as "._omp_fn.0", unless it comes first, as clang has it. */
	PC_AUTO(free) char *bare = strndup(symbol, *symbol ? 1 + strcspn(symbol + 1, ".@") : 0);
	PC_AUTO(free) char *name = bare ? pc_demangle(bare) : NULL;

	if (!name)
		return;
	if (is_fortran || strstr(name, "_MOD_")) {
		write_fortran(name, out, size);
		return;
	}
	shorten(name);
	snprintf(out, size, "%s", name);
}
