#include "libclient/support/arena.h"

#include <stdarg.h>
#include <string.h>
#include <sys/param.h>

#include "proto/error.h"
#include "proto/text.h"

/* A map's table lives in the arena too, so it needs no freeing. */
#define HASH_NONFATAL_OOM 1
#define uthash_malloc(size) pc_arena_alloc(arena, size)
#define uthash_free(memory, size)
#include <uthash.h>

enum {
	FIRST_BLOCK_SIZE = 4 << 10,
	LARGEST_BLOCK_SIZE = 1 << 20,
};

struct pc_arena_block {
	struct pc_arena_block *next;
	size_t size;
	uint64_t words[];
};

struct pc_map {
	UT_hash_handle hh;
	void *value;
	uint64_t key[];
};

void pc_arena_clear(struct pc_arena *arena)
{
	for (struct pc_arena_block *block = arena->blocks, *next; block; block = next) {
		next = block->next;
		free(block);
	}
	*arena = (struct pc_arena){ 0 };
}

int pc_arena_check(const struct pc_arena *arena)
{
	return arena->has_failed ? pc_fail_no_memory() : 0;
}

static bool add_block(struct pc_arena *arena, size_t least)
{
	size_t usual = arena->blocks ? 2 * arena->blocks->size : FIRST_BLOCK_SIZE;
	size_t size = MAX(least, MIN(usual, LARGEST_BLOCK_SIZE));
	struct pc_arena_block *block = calloc(1, sizeof(*block) + size);

	if (!block)
		return false;
	*block = (struct pc_arena_block){ arena->blocks, size };
	arena->blocks = block;
	arena->room = size;
	return true;
}

void *pc_arena_alloc(struct pc_arena *arena, size_t size)
{
	size = roundup(MAX(size, 1), sizeof(uint64_t));
	if (arena->has_failed || (size > arena->room && !add_block(arena, size))) {
		arena->has_failed = true;
		return NULL;
	}
	arena->room -= size;
	return (char *)arena->blocks->words + arena->room;
}

void *pc_arena_copy(struct pc_arena *arena, const void *data, size_t size)
{
	void *copy = pc_arena_alloc(arena, size);

	return copy && size ? memcpy(copy, data, size) : copy;
}

static struct pc_map *find_or_add(struct pc_arena *arena, struct pc_map **map, const void *key,
                                  size_t size)
{
	struct pc_map *entry;

	HASH_FIND(hh, *map, key, size, entry);
	if (entry || !(entry = pc_arena_alloc(arena, sizeof(*entry) + size)))
		return entry;
	memcpy(entry->key, key, size);
	HASH_ADD_KEYPTR(hh, *map, entry->key, size, entry);
	return arena->has_failed ? NULL : entry;
}

void **pc_map_value(struct pc_arena *arena, struct pc_map **map, const void *key, size_t size)
{
	struct pc_map *entry = find_or_add(arena, map, key, size);

	return entry ? &entry->value : NULL;
}

const void *pc_arena_intern(struct pc_arena *arena, const void *data, size_t size)
{
	struct pc_map *entry = find_or_add(arena, &arena->interned, data, size);

	return entry ? entry->key : NULL;
}

const char *pc_arena_text(struct pc_arena *arena, const char *text)
{
	size_t length = strlen(text);
	void **known = length ? pc_map_value(arena, &arena->texts, text, length) : NULL;

	if (known && !*known) {
		PC_AUTO(free) char *valid = malloc(4 * length + 1);

		arena->has_failed |= !valid;
		if (valid && pc_text_escape(text, PC_ESCAPE_INVALID, valid, 4 * length + 1))
			*known = (void *)pc_arena_intern(arena, valid, strlen(valid) + 1);
	}
	return known && *known ? *known : "";
}

const char *pc_arena_format(struct pc_arena *arena, const char *format, ...)
{
	PC_AUTO(free) char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0) {
		text = NULL;
		arena->has_failed = true;
	}
	va_end(arguments);
	return text ? pc_arena_text(arena, text) : "";
}

bool pc_list_reserve(struct pc_arena *arena, void *items, uint32_t *capacity, size_t wanted,
                     size_t item_size)
{
	if (wanted <= *capacity)
		return true;

	size_t larger = MAX(wanted, 2 * (size_t)*capacity);
	arena->has_failed |= larger > UINT32_MAX;
	void *old, *moved = pc_arena_alloc(arena, larger * item_size);
	if (!moved)
		return false;

	memcpy(&old, items, sizeof(old));
	if (old)
		memcpy(moved, old, *capacity * item_size);
	memcpy(items, &moved, sizeof(moved));
	*capacity = (uint32_t)larger;
	return true;
}
