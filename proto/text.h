/* Text that comes from users, on its way into numbers, messages, files and terminals. */
#pragma once

#include "proto/base.h"

enum pc_escape {
	PC_ESCAPE_INVALID,  /* only bytes that are not UTF-8 */
	PC_ESCAPE_CONTROLS, /* those, and whatever a terminal would act on */
};

/*
 * Copies text, writing each unwanted byte as \xNN. Four bytes of room for each byte of text
 * always suffice. Returns false if the copy was cut, which is never inside a character.
 */
bool pc_text_escape(const char *text, enum pc_escape what, char *out, size_t size);

bool pc_text_is_printable(const char *text);
bool pc_text_is_ascii(const char *text);

/* The length of the first of the prefixes that text starts with, or 0. */
size_t pc_text_starts_with_any(const char *text, const char *const *prefixes, size_t n_prefixes);

/* Text made short and safe for a message: printf("'%s'", pc_quote(name).text). */
struct pc_quoted {
	char text[128];
};
struct pc_quoted pc_quote(const char *text);

/* A short text by value: puts(phrase("CPU %d", cpu).text). */
struct phrase {
	char text[384];
};
struct phrase pc_phrase(const char *format, ...) PC_PRINTF(1);
#define phrase(...) pc_phrase(__VA_ARGS__)

/*
 * As web pages and word processors leave them. Those of no width go, and the rest become plain.
 * Returns whether there was any of the latter.
 */
bool pc_text_replace_unusual_spaces(char *line);

/* Cuts trailing white space in place, and returns where the leading white space ends. */
char *pc_text_trim(char *text);

/* A whole string of decimal digits, at most max. */
bool pc_text_to_number(const char *text, uint64_t max, uint64_t *ret);

uint64_t pc_text_hash(const char *text);

/* The first line of a small file such as sysfs has, trimmed. Returns 0 or -errno. */
int pc_read_line(char *line, size_t size, const char *path_format, ...) PC_PRINTF(3);
