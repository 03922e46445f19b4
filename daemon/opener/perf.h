/* The project's only calls of perf_event_open. Every attr is built from zero. */
#pragma once

#include "daemon/opener/request.h"
#include "proto/passing.h"

/* Where events count, as perf_event_open takes it. */
struct perf_target {
	int pid; /* or a cgroup's descriptor */
	int cpu;
	unsigned long flags;
};

/* Appends the request's events to fds. On failure, reply->event names the culprit. */
int perf_open_events(const struct opener_request *request, struct perf_target where,
                     struct opener_reply *reply, struct pc_fds *fds);

/* Appends one event, whose attr forward.h has built. */
int perf_open_attr(struct perf_event_attr attr, struct perf_target where, int leader,
                   struct pc_fds *fds);

/* An event that counts nothing, on the calling thread. Returns a descriptor or -errno. */
int perf_open_dummy(bool in_kernel_too);
