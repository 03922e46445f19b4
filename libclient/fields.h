/* Fields of a JSON object. One that is missing, or of another type, reads as empty or 0. */
#pragma once

#include <jansson.h>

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
