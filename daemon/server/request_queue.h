/*
 * Whose request is next. Each uid has a queue, and the queues take turns, with a look at the
 * sockets after every request. So a user with a thousand busy connections delays another by one
 * request.
 */
#pragma once

#include <sys/types.h>

#include "proto/base.h"

struct queued_request {
	uid_t uid;
	void (*serve)(void *data);
	void *data;

	struct uid_queue *queue;
	struct queued_request *prev, *next;
};

int request_queue_open(void);

/* Forgets those that are waiting. */
void request_queue_close(void);

/* The request is served once, from the loop. False without memory. */
bool request_queue_join(struct queued_request *queued);

/* A user's reads need not wait for that user's attach. */
enum fiber_kind {
	FIBER_NONE = -1,
	FIBER_OPENING,
	FIBER_READING,
	FIBER_KINDS,
};

/*
 * A uid has one fiber of each kind at a time. When a request is served, it may ask for one: if the
 * answer is no, it will be served again once the other is over.
 */
bool request_queue_begin_fiber(struct queued_request *queued, enum fiber_kind kind);
void request_queue_end_fiber(struct queued_request *queued, enum fiber_kind kind);
