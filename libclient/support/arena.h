/*
 * Memory for data that is built in many small pieces and freed at once, with lists and maps in it.
 *
 * An arena remembers that it has run out of memory. So code that fills one need not check each text
 * or list item, and instead ends with pc_arena_check(), before anyone uses what was built.
 */
#pragma once

#include "proto/base.h"

/* Start from zero. */
struct pc_arena {
	struct pc_arena_block *blocks;
	size_t room; /* left in the first block */
	struct pc_map *interned, *texts;
	bool has_failed;
};

void pc_arena_clear(struct pc_arena *arena);

static inline void pc_arena_clear_at_exit(struct pc_arena *arena)
{
	pc_arena_clear(arena);
}

/* Fails with -ENOMEM if anything could not be allocated. */
int pc_arena_check(const struct pc_arena *arena);

/* Zeroed memory, and a copy. Each gives NULL on failure. */
void *pc_arena_alloc(struct pc_arena *arena, size_t size);
void *pc_arena_copy(struct pc_arena *arena, const void *data, size_t size);
#define PC_NEW(arena, type) ((type *)pc_arena_alloc(arena, sizeof(type)))

/* The one copy of these bytes, so that equal things have equal addresses. NULL on failure. */
const void *pc_arena_intern(struct pc_arena *arena, const void *data, size_t size);

/* The one copy of a text, with \xNN for each byte that is not UTF-8. It is empty on failure. */
const char *pc_arena_text(struct pc_arena *arena, const char *text);
const char *pc_arena_format(struct pc_arena *arena, const char *format, ...) PC_PRINTF(2);

/* Where a map keeps the value for a key, which is NULL at first. A map starts as NULL. */
void **pc_map_value(struct pc_arena *arena, struct pc_map **map, const void *key, size_t size);

/* The members of a growing array: struct names PC_LIST(const char *). Start from zero. */
#define PC_LIST(type)                    \
	{                                \
		__typeof__(type) *items; \
		uint32_t size, capacity; \
	}

// NOLINTBEGIN(bugprone-macro-parentheses): item is a name to declare
#define PC_FOR_EACH(item, list)                              \
	for (__typeof__(*(list).items) *item = (list).items; \
	     item && item < (list).items + (list).size; item++)
// NOLINTEND(bugprone-macro-parentheses)

/* Makes room for so many items in all, and says whether there is room. */
#define PC_RESERVE(arena, list, wanted) \
	pc_list_reserve(arena, &(list).items, &(list).capacity, wanted, sizeof(*(list).items))

#define PC_APPEND(arena, list, ...)                                \
	do {                                                       \
		if (PC_RESERVE(arena, list, (list).size + 1UL)) {  \
			(list).items[(list).size] = (__VA_ARGS__); \
			(list).size++;                             \
		}                                                  \
	} while (0)

bool pc_list_reserve(struct pc_arena *arena, void *items, uint32_t *capacity, size_t wanted,
                     size_t item_size);
