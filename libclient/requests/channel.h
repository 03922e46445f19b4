/* A blocking connection to the daemon. Private to the library and pcctl. */
#pragma once

#include "pcd.pb-c.h"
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

/* Gives a reply of the expected kind, or fails with the daemon's message. fds may be NULL. */
int pc_channel_call(struct pc_channel *channel, const Pcd__Request *request,
                    Pcd__Reply__KindCase expected, Pcd__Reply **ret, struct pc_fds *fds);

int pc_request_info(struct pc_channel *channel, Pcd__Reply **ret);
int pc_request_events(const char *pattern, void (*visit)(const Pcd__Event *event, void *data),
                      void *data);

void pc_reply_free(Pcd__Reply *reply);
PC_DEFINE_AUTO(Pcd__Reply *, pc_reply_free)
