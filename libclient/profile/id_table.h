/* Numbers distinct keys from 0, in the order in which they first come up. */
#pragma once

#include "proto/base.h"

/* Start from zero. */
struct pc_id_table {
	size_t count, capacity;
	struct pc_id_entry *by_key, **by_id;
};

/* Returns 1 if the key is new, 0 if it is known, or -ENOMEM with no message. */
int pc_id_table_add(struct pc_id_table *table, const void *key, size_t size, size_t *ret_id);

bool pc_id_table_has(const struct pc_id_table *table, const void *key, size_t size);

/* The table's own copy of a key. It is aligned for integers and pointers, and never moves. */
const void *pc_id_table_key(const struct pc_id_table *table, size_t id);

void pc_id_table_clear(struct pc_id_table *table);
