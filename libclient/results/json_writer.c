#include "libclient/results/json_writer.h"

#include <inttypes.h>
#include <jansson.h>

#include "proto/error.h"

/* Takes the value. */
static bool print_scalar(FILE *stream, json_t *value)
{
	bool is_written =
		json_dumpf(value, stream,
	                   JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12)) == 0;

	json_decref(value);
	return is_written || ferror(stream);
}

/* Nearly all of a large result is whole numbers and plain names, which need no encoder. */

bool pc_json_print_number(FILE *stream, struct pc_amount number)
{
	if (number.kind == PC_AMOUNT_WHOLE)
		fprintf(stream, "%" PRId64, number.whole);
	else if (number.real == 1)
		fputs_unlocked("1.0", stream);
	else
		return print_scalar(stream, json_real(number.real));
	return true;
}

static bool print_text(FILE *stream, const char *text)
{
	for (const char *next = text; *next; next++)
		if (*next < ' ' || *next > '~' || *next == '"' || *next == '\\')
			return print_scalar(stream, json_string(text));
	putc_unlocked('"', stream);
	fputs_unlocked(text, stream);
	putc_unlocked('"', stream);
	return true;
}

static void break_line(const struct pc_json_writer *json)
{
	if (json->is_indented)
		fprintf(json->stream, "\n%*s", 2 * (int)json->depth, "");
}

static void print_key(struct pc_json_writer *json, const char *key)
{
	json->has_failed |= !print_text(json->stream, key);
	fputs_unlocked(json->is_indented ? ": " : ":", json->stream);
}

static void begin_value(struct pc_json_writer *json, const char *key)
{
	if (json->depth) {
		if (json->has_items)
			putc_unlocked(',', json->stream);
		break_line(json);
	}
	json->has_items = true;
	if (key)
		print_key(json, key);
}

void pc_json_open(struct pc_json_writer *json, const char *key, char bracket)
{
	begin_value(json, key);
	putc_unlocked(bracket, json->stream);
	json->depth++;
	json->has_items = false;
}

void pc_json_close(struct pc_json_writer *json, char bracket)
{
	json->depth--;
	if (json->has_items)
		break_line(json);
	putc_unlocked(bracket, json->stream);
	json->has_items = true;
}

void pc_json_text(struct pc_json_writer *json, const char *key, const char *text)
{
	begin_value(json, key);
	json->has_failed |= !print_text(json->stream, text);
}

void pc_json_amount(struct pc_json_writer *json, const char *key, struct pc_amount amount)
{
	begin_value(json, key);
	if (amount.kind)
		json->has_failed |= !pc_json_print_number(json->stream, amount);
	else
		fputs_unlocked("null", json->stream);
}

void pc_json_boolean(struct pc_json_writer *json, const char *key, bool value)
{
	begin_value(json, key);
	fputs_unlocked(value ? "true" : "false", json->stream);
}

void pc_json_verbatim(struct pc_json_writer *json, const char *key, const char *value)
{
	begin_value(json, key);
	fputs_unlocked(value, json->stream);
}

int pc_json_finish(struct pc_json_writer *json)
{
	putc_unlocked('\n', json->stream);
	return json->has_failed ? pc_fail_no_memory() : 0;
}
