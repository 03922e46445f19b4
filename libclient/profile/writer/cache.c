#include "libclient/profile/writer/cache.h"

#include "libclient/profile/writer/grow.h"

void *pc_cache_value(struct pc_cache *cache, const void *key, size_t key_size, size_t value_size)
{
	void **values = pc_grow(cache->values, cache->keys.count, sizeof(*values));
	size_t id;

	if (!values)
		return NULL;
	cache->values = values;

	int r = pc_id_table_add(&cache->keys, key, key_size, &id);
	if (r > 0)
		values[id] = calloc(1, value_size);
	return r < 0 ? NULL : values[id];
}

void pc_cache_clear(struct pc_cache *cache, void (*clear)(void *value))
{
	for (size_t i = 0; i < cache->keys.count; i++) {
		if (clear && cache->values[i])
			clear(cache->values[i]);
		free(cache->values[i]);
	}
	free(PC_MOVE(cache->values));
	pc_id_table_clear(&cache->keys);
}
