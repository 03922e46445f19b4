/*
 * What a verb prints that is not a result, such as the list of events. The verb describes it once
 * as a tree of fields, which any format for programs can write, and draws the table for people
 * itself.
 */
#pragma once

#include "libclient/results/result.h"

struct field {
	const char *key; /* NULL in a list */
	enum field_kind {
		FIELD_ABSENT,
		FIELD_TEXT,
		FIELD_AMOUNT, /* no amount is null */
		FIELD_BOOLEAN,
		FIELD_TARGET,
		FIELD_RECORD,
		FIELD_LIST,
	} kind;
	union {
		const char *text;
		struct pc_amount amount;
		bool boolean;
		const struct pc_target_info *target;
		struct fields PC_LIST(struct field) fields;
	};
};

struct listing {
	struct pc_arena *arena; /* that holds the fields */
	struct field root;   /* a record, or else a list of records that all have the same keys */
	const char *columns; /* of a list: those keys, separated by commas */
	void (*print_table)(const void *data);
	const void *data;
};

static inline struct field field_text(const char *key, const char *text)
{
	return (struct field){ key, FIELD_TEXT, .text = text };
}

static inline struct field field_amount(const char *key, struct pc_amount amount)
{
	return (struct field){ key, FIELD_AMOUNT, .amount = amount };
}

static inline struct field field_integer(const char *key, int64_t number)
{
	return field_amount(key, pc_whole(number));
}

static inline struct field field_boolean(const char *key, bool value)
{
	return (struct field){ key, FIELD_BOOLEAN, .boolean = value };
}

static inline struct field field_target(const char *key, const struct pc_target_info *target)
{
	return (struct field){ key, FIELD_TARGET, .target = target };
}

/* Empty, until its fields are appended to. */
static inline struct field field_list(const char *key)
{
	return (struct field){ key, FIELD_LIST, .fields = { 0 } };
}

static inline struct field field_if(bool is_present, struct field field)
{
	field.kind = is_present ? field.kind : FIELD_ABSENT;
	return field;
}

static inline struct field field_record(struct pc_arena *arena, const char *key,
                                        const struct field *fields, uint32_t size)
{
	struct field *copy = pc_arena_copy(arena, fields, size * sizeof(*fields));

	return (struct field){ key, FIELD_RECORD, .fields = { copy, size, size } };
}

#define RECORD_OF(arena, key, ...)                                \
	field_record(arena, key, (struct field[]){ __VA_ARGS__ }, \
	             sizeof((struct field[]){ __VA_ARGS__ }) / sizeof(struct field))
