/* The values of INI files as people type them: quotes of any style, and lists. */
#pragma once

#include <ini.h>

#include "daemon/ini_file.h"

struct ini_text {
	char text[INI_MAX_LINE];
};

/* If text starts with a quote that is closed: the length up to and with the closing one. Else 0. */
size_t ini_quoted_length(const char *text);

/* Without the quotes around it, if it has any. */
struct ini_text ini_unquote(const char *value);

/* With a space for each quote, for a value whose names can hold neither. */
struct ini_text ini_blank_quotes(const char *value);

struct ini_list {
	size_t count;
	struct ini_item {
		struct ini_text name; /* never empty */
		bool is_quoted;       /* if not, its spaces may be meant as separators */
	} items[INI_MAX_LINE / 2];
};

/*
 * Splits at commas and semicolons that are outside quotes and braces, and around quoted items. One
 * pair of quotes around a whole list does not hide its commas.
 */
int ini_list_parse(const char *value, struct ini_list *ret);

/*
 * Tells "a;b" from "a; a comment". Gives the value, with what follows the semicolon if that is no
 * prose and has a word of which is_item() holds. Any other word that touches the semicolon could be
 * either, and is refused.
 */
int ini_value_with_more_items(const struct ini_reader *reader, const char *value,
                              bool (*is_item)(const char *word), struct ini_text *ret);

/* For a value that must not go on after a semicolon: refuses it if it seems to. */
int ini_refuse_more_items(const struct ini_reader *reader, bool (*is_item)(const char *word));

/* If what follows the semicolon has the form "key = value", its key. Or else empty. */
struct ini_text ini_key_after_semicolon(const struct ini_reader *reader);

/* For when that is a real key. */
int ini_fail_two_entries(const struct ini_reader *reader);

/* Writes a space, or a comma and a space, and then the name, in quotes if it needs them. */
void ini_print_item(const char *name, bool is_first, FILE *out);
