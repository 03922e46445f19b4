/* A blocking connection to the daemon. Private to the library and pcctl. */
#pragma once

#include "proto/passing.h"

/* Start from zero. It connects on first use, and again after a restart or in a forked child. */
struct pc_channel {
	int socket;
	pid_t connected_by; /* 0 when closed */
	int patience_s;     /* for each reply; 0 for the default */
	bool is_hidden; /* its descriptor keeps clear of the program's, and of forked children */
	uint64_t epoch; /* of the daemon that first answered */
};

const char *pc_socket_path(void);

int pc_channel_connect(struct pc_channel *channel);
void pc_channel_close(struct pc_channel *channel);

static inline void pc_channel_close_at_exit(struct pc_channel *channel)
{
	pc_channel_close(channel);
}
