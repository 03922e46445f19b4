/*
 * Which sessions have their descriptors in the store. A session's counters are in it whole or not
 * at all. Region tables cannot be made again, so the last quarter of the store is theirs alone.
 */
#pragma once

#include "daemon/sessions/session.h"

struct custody {
	size_t n_bundles, n_fds;
	struct bundle **bundles;
};

/*
 * Brings the store up to date with the session. -ENOSPC if it has no room, and -EAGAIN if systemd
 * is behind; then what is in already stays in, for the next try.
 */
int custody_renew(struct custody *custody, const struct session *session);
void custody_end(struct custody *custody, const struct session *session);
