/* Pausing the watches, and resuming them. */
#pragma once

#include "libclient/requests/channel.h"
#include "libclient/support/arena.h"

/* An empty job means the caller's own, if any. *ret_job is the one that pcd took it to be. */
int pc_request_pause_watches(struct pc_channel *channel, bool resume, const char *job,
                             struct pc_arena *arena, const char **ret_job);
