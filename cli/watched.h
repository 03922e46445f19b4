/* Fetching what the watches have counted. */
#pragma once

#include "cli/options.h"
#include "libclient/requests/channel.h"

typedef void page_visitor(const Pcd__WatchPage *page, void *data);

/* Visits each page in turn. job is for ONE_JOB, and empty for the caller's own. */
int watched_visit(struct pc_channel *channel, Pcd__WatchRequest__Scope scope, const char *job,
                  page_visitor *visit, void *data);

/* An event's name as rules and columns know it: in lower case, and without its mode. */
struct event_key {
	char text[PC_EVENT_NAME_MAX + 1];
};
struct event_key event_key(const char *spelling);
