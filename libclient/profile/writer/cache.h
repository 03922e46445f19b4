/* One value for each key, so that work is done once. */
#pragma once

#include "libclient/profile/id_table.h"

/* Start from zero. */
struct pc_cache {
	struct pc_id_table keys;
	void **values;
};

/* A new key's value is zeroed. Values never move. NULL if memory has run out. */
void *pc_cache_value(struct pc_cache *cache, const void *key, size_t key_size, size_t value_size);

/* clear, unless it is NULL, frees what a value owns. */
void pc_cache_clear(struct pc_cache *cache, void (*clear)(void *value));
