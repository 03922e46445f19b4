/* Opening a plan's events on a target. */
#pragma once

#include "daemon/counting/counters.h"
#include "daemon/counting/target.h"

struct attachment {
	const struct client *client;
	const struct target *target;
	const struct plan *plan;
	uint32_t flags; /* OPEN_ON_EXEC, OPEN_NO_CHILDREN */

	/* Called before anything is opened, with the total so far. An error stops the attach. */
	int (*reserve)(void *payer, struct footprint total);
	void *payer;
};

/* Whether the client may count the target at all. Opens nothing. */
int attach_authorise(const struct client *client, const struct target *target);

/* The target must have been authorised, and each event tried for this client. */
int attach(const struct attachment *attachment, struct counters **ret);
