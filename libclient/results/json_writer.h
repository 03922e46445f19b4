/*
 * Writes JSON as it goes, so that a large result is never held twice. It is ASCII only, so that no
 * text of a user's can act on a terminal. Keys and texts must be UTF-8. A key is NULL inside an
 * array, and at the top. The stream is not locked.
 */
#pragma once

#include "libclient/results/amount.h"

/* Start from zero, but for the first two. */
struct pc_json_writer {
	FILE *stream;
	bool is_indented;
	unsigned depth;
	bool has_items; /* the innermost open object or array */
	bool has_failed;
};

/* bracket is that of an object or of an array. */
void pc_json_open(struct pc_json_writer *json, const char *key, char bracket);
void pc_json_close(struct pc_json_writer *json, char bracket);

void pc_json_text(struct pc_json_writer *json, const char *key, const char *text);
void pc_json_amount(struct pc_json_writer *json, const char *key, struct pc_amount amount);
void pc_json_boolean(struct pc_json_writer *json, const char *key, bool value);

/* For a value that is JSON already. */
void pc_json_verbatim(struct pc_json_writer *json, const char *key, const char *value);

/* Ends the line. Fails if memory ran out; the stream's errors are left in the stream. */
int pc_json_finish(struct pc_json_writer *json);

/* A number as JSON has it, in any locale. Returns false without memory. */
bool pc_json_print_number(FILE *stream, struct pc_amount number);
