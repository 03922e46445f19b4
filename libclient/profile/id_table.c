#include "libclient/profile/id_table.h"

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct pc_id_entry {
	UT_hash_handle hh;
	size_t id;
	uint64_t key[];
};

static bool make_room(struct pc_id_table *table)
{
	size_t capacity = 2 * table->capacity + 16;

	if (table->count < table->capacity)
		return true;
	struct pc_id_entry **grown = reallocarray(table->by_id, capacity, sizeof(*grown));
	if (!grown)
		return false;
	table->by_id = grown;
	table->capacity = capacity;
	return true;
}

static struct pc_id_entry *find(const struct pc_id_table *table, const void *key, size_t size)
{
	struct pc_id_entry *entry;

	HASH_FIND(hh, table->by_key, key, size, entry);
	return entry;
}

bool pc_id_table_has(const struct pc_id_table *table, const void *key, size_t size)
{
	return find(table, key, size);
}

int pc_id_table_add(struct pc_id_table *table, const void *key, size_t size, size_t *ret_id)
{
	struct pc_id_entry *entry = find(table, key, size);

	if (entry) {
		*ret_id = entry->id;
		return 0;
	}

	if (!make_room(table) || !(entry = malloc(sizeof(*entry) + size)))
		return -ENOMEM;
	memcpy(entry->key, key, size);
	HASH_ADD_KEYPTR(hh, table->by_key, entry->key, size, entry);
	/* This is how uthash says that it ran out of memory. */
	if (!entry->hh.tbl) {
		free(entry);
		return -ENOMEM;
	}
	*ret_id = entry->id = table->count;
	table->by_id[table->count++] = entry;
	return 1;
}

const void *pc_id_table_key(const struct pc_id_table *table, size_t id)
{
	return table->by_id[id]->key;
}

void pc_id_table_clear(struct pc_id_table *table)
{
	HASH_CLEAR(hh, table->by_key);
	while (table->count)
		free(table->by_id[--table->count]);
	free(table->by_id);
	*table = (struct pc_id_table){ 0 };
}
