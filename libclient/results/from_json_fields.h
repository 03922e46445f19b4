/*
 * Single values of a saved document, for the files that read its parts. Keys that are missing, or
 * of another type, read as empty unless a value would then be wrong.
 */
#pragma once

#include "libclient/results/json_loader.h"
#include "libclient/results/result.h"

struct reader {
	struct pc_arena *arena;
	struct pc_result *result;
	struct pc_counts last_counts;
	struct pc_formulas formulas; /* of the totals or the regions, whichever are being read */
	const char *damage;          /* the first that was found */
};

struct cursor {
	const json_t *list;
	size_t next;
};

// NOLINTBEGIN(bugprone-macro-parentheses): item is a name to declare
#define FOR_EACH_ITEM(item, array)                                                                \
	for (struct cursor item##_at = { array, 0 }; item##_at.list; item##_at.list = NULL)       \
		for (const json_t *item; (item = json_array_get(item##_at.list, item##_at.next)); \
		     item##_at.next++)
// NOLINTEND(bugprone-macro-parentheses)

static inline void require(struct reader *reader, bool is_sound, const char *damage)
{
	if (!is_sound && !reader->damage)
		reader->damage = damage;
}

static inline const json_t *list_in(struct reader *reader, const json_t *object, const char *key)
{
	const json_t *list = json_object_get(object, key);

	require(reader, !list || json_is_array(list), "a list is not an array");
	return list;
}

static inline const char *raw_text_in(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? text : "";
}

static inline const char *text_in(const struct reader *reader, const json_t *object,
                                  const char *key)
{
	return pc_arena_text(reader->arena, raw_text_in(object, key));
}

/* Other programs write a whole number as 1.0 or 1e+18. */
static inline struct pc_amount amount_of(const json_t *number)
{
	double real = json_real_value(number);

	if (!json_is_real(number))
		return json_is_integer(number) ? pc_whole(json_integer_value(number))
		                               : PC_NO_AMOUNT;
	return real >= -0x1p63 && real < 0x1p63 && real == (double)(int64_t)real
	               ? pc_whole((int64_t)real)
	               : pc_real(real);
}

static inline struct pc_amount amount_in(const json_t *object, const char *key)
{
	return amount_of(json_object_get(object, key));
}

static inline double real_in(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

/* For what is never negative. */
static inline int64_t natural_of(const json_t *number, int64_t limit, int64_t otherwise)
{
	struct pc_amount amount = amount_of(number);

	return amount.kind == PC_AMOUNT_WHOLE && amount.whole >= 0 && amount.whole <= limit
	               ? amount.whole
	               : otherwise;
}

static inline int64_t natural_in(const json_t *object, const char *key)
{
	return natural_of(json_object_get(object, key), INT64_MAX, 0);
}

static inline int32_t index_in(const json_t *object, const char *key)
{
	return (int32_t)natural_of(json_object_get(object, key), INT32_MAX, PC_UNKNOWN);
}

/* The keys "timeline" and "analysis" of a document, or of an entry of its "reports". */
void pc_analysis_from_json(struct reader *reader, const json_t *object, struct pc_result *result);
