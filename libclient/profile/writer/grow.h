/* Arrays that grow by doubling, and so need no field for their capacity. */
#pragma once

#include "proto/base.h"

/* The array, which may have moved, with room for one more item. NULL leaves it as it was. */
static inline void *pc_grow(void *items, size_t count, size_t item_size)
{
	enum {
		FIRST_CAPACITY = 64
	};
	bool is_full = !count || (count >= FIRST_CAPACITY && !(count & (count - 1)));

	return is_full ? reallocarray(items, count ? 2 * count : FIRST_CAPACITY, item_size) : items;
}
