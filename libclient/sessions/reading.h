/* The inside of a pc_reading. Private to the library and pcctl. */
#pragma once

#include <pcclient.h>

#include "libclient/support/arena.h"

struct pc_reading {
	struct pc_arena texts; /* of the values, unless something else owns them */
	uint64_t elapsed_ns;
	size_t size;
	struct pc_value values[];
};

PC_DEFINE_AUTO(struct pc_reading *, pc_reading_free)

/* Zeroed, or NULL without memory. */
struct pc_reading *pc_reading_new(size_t size);
