/* Fields of a JSON object. One that is missing, or of another type, reads as empty or 0. */
#pragma once

#include <jansson.h>
#include <string.h>

#include "proto/text.h"

/* Any bytes as a JSON string. Those that are not UTF-8 become \xNN. */
static inline json_t *pc_json_text(const char *text)
{
	size_t size = 4 * strlen(text) + 1;
	PC_AUTO(free) char *valid = malloc(size);

	if (!valid)
		return NULL;
	pc_text_escape(text, PC_ESCAPE_INVALID, valid, size);
	return json_string(valid);
}

static inline const char *text_of(const json_t *string)
{
	return json_is_string(string) ? json_string_value(string) : "";
}

static inline const char *text_field(const json_t *object, const char *key)
{
	return text_of(json_object_get(object, key));
}

static inline double number_field(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static inline json_int_t integer_field(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}
