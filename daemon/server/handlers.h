/* One handler for each request. Each fills in call->reply, or fails with a message. */
#pragma once

#include "daemon/server/call.h"

int handle_start(struct call *call, const Pcd__StartRequest *request);
int handle_find(struct call *call, const Pcd__FindRequest *request);
int handle_read(struct call *call, const Pcd__ReadRequest *request);
int handle_list(struct call *call);
int handle_events(struct call *call, const Pcd__EventsRequest *request);
int handle_info(struct call *call);
int handle_lend(struct call *call, const Pcd__LendRequest *request);
int handle_pause(struct call *call, const Pcd__PauseRequest *request);
int handle_forward(struct call *call, const Pcd__ForwardRequest *asked);
int handle_release(struct call *call, const Pcd__ReleaseRequest *request);
int handle_table(struct call *call, const Pcd__TableRequest *request);
int handle_watches(struct call *call, const Pcd__WatchRequest *request);
int handle_watches_with_pause(struct call *call, const Pcd__WatchRequest *request);
int handle_pause_watches(struct call *call, const Pcd__PauseWatchesRequest *request);
int handle_check(struct call *call, const Pcd__CheckRequest *request);
int handle_sample(struct call *call, const Pcd__SampleRequest *request);
int handle_profile(struct call *call, const Pcd__ProfileRequest *request);
int handle_reload(struct call *call);

/* For a start that has failed for good, or whose client has not waited for it. */
void handle_unanswered_start(const struct call *call, const Pcd__StartRequest *request);
