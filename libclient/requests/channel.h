/* A blocking connection to the daemon. Private to the library and pcctl. */
#pragma once

#include "libclient/requests/socket_path.h"
#include "libclient/support/own_fd.h"
#include "proto/passing.h"

/*
 * Start from zero. It connects on first use, and again after a restart, in a forked child, or once
 * the program has closed its socket.
 */
struct pc_channel {
	struct pc_own_fd socket;
	pid_t connected_by;
	int patience_s; /* for each reply; 0 for the default */
	uint64_t epoch; /* of the daemon that first answered */
};

/* For handing on to another process. A new daemon gives out the ids of sessions again. */
struct pc_issued_id {
	uint64_t id, epoch;
};

enum {
	PC_RETRY_MS = 100, /* between tries to reach a daemon that is away */
};

/* Whether a failure says nothing of the request, which may succeed once the daemon is back. */
static inline bool pc_daemon_is_away(int error)
{
	return error == -ECONNREFUSED || error == -ETIMEDOUT;
}

int pc_channel_connect(struct pc_channel *channel);
void pc_channel_close(struct pc_channel *channel);

static inline void pc_channel_close_at_exit(struct pc_channel *channel)
{
	pc_channel_close(channel);
}
