/* Has the daemon call perf_event_open. pcd.proto has each field. */
#pragma once

#include "libclient/requests/channel.h"

struct pc_forward_call {
	const void *attr;
	size_t attr_size;
	pid_t tid;
	int cpu;
	uint64_t leader;
	const char *event; /* may be NULL */
	uint32_t part;
};

struct pc_forwarded {
	int fd; /* close-on-exec; or the -errno that the kernel would give, with a message */
	uint32_t n_parts;
};

int pc_request_forward(struct pc_channel *channel, const struct pc_forward_call *call,
                       struct pc_forwarded *ret);

void pc_request_release(struct pc_channel *channel, uint64_t leader);
