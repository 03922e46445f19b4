/*
 * Which sessions have their descriptors in the fd store. A session's counters are in it whole or
 * not at all. Region tables cannot be made again, so the last quarter of the fd store is theirs
 * alone.
 */
#pragma once

#include "daemon/sessions/session.h"

struct stored_fds {
	size_t n_batches, n_fds;
	struct fd_batch **batches;
	bool were_inherited; /* from the last daemon, so that they need no new room */
};

/*
 * Brings the fd store up to date with the session. -ENOSPC if it has no room, and -EAGAIN if
 * systemd is behind; then what is in already stays in, for the next try.
 */
int stored_fds_renew(struct stored_fds *stored, const struct session *session);
void stored_fds_release(struct stored_fds *stored, const struct session *session);
