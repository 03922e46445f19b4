/* What the daemon knows of its own state, for monitors. */
#pragma once

#include "daemon/server/call.h"

extern struct health {
	time_t started;
	uint64_t connections;
	uint64_t requests, refusals;
	bool reload_failed;
} health;

Pcd__Health *describe_health(struct call *call);
