/* Ranges of addresses, which may overlap, and a search for the one that has an address. */
#pragma once

#include "proto/base.h"

struct pc_range {
	uint64_t start, end;
	union {
		const char *name;
		void *item;
		size_t index;
	};
	int kind;
};

/* Start from zero, add the ranges, index them once, and then search. */
struct pc_ranges {
	size_t count, n_pieces;
	struct pc_range *items;
	struct pc_piece *pieces;
};

/* These return false if memory has run out. An empty range is left out. */
bool pc_ranges_add(struct pc_ranges *ranges, struct pc_range range);
bool pc_ranges_index(struct pc_ranges *ranges);

/* Of the ranges that have the address, the last in items. NULL if there is none. */
const struct pc_range *pc_ranges_find(const struct pc_ranges *ranges, uint64_t address);

void pc_ranges_clear(struct pc_ranges *ranges);

static inline void pc_ranges_clear_at_exit(struct pc_ranges *ranges)
{
	pc_ranges_clear(ranges);
}
