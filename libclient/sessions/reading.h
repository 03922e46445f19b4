/* The inside of a pc_reading. Private to the library and pcctl. */
#pragma once

#include <pcclient.h>

#include "libclient/requests/channel.h"

struct pc_reading {
	Pcd__Reply *reply; /* owns the values' text; NULL if something else does */
	uint64_t elapsed_ns;
	size_t size;
	struct pc_value values[];
};

PC_DEFINE_AUTO(struct pc_reading *, pc_reading_free)

/* Takes the reply on success, leaving NULL. */
int pc_reading_from_reply(Pcd__Reply **reply, struct pc_reading **ret);

/* The value borrows the count's text. */
struct pc_value pc_value_from_wire(const Pcd__Count *count);
