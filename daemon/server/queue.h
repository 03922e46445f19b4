/*
 * Whose request is next. Each uid has a line, and the lines take turns, with a look at the sockets
 * after every request. So a user with a thousand busy connections delays another by one request.
 */
#pragma once

#include <sys/types.h>

#include "proto/base.h"

struct ticket {
	uid_t uid;
	void (*serve)(void *data);
	void *data;

	struct line *line;
	struct ticket *prev, *next;
};

int queue_open(void);

/* Forgets those that are waiting. */
void queue_close(void);

/* The ticket is served once, from the loop. False without memory. */
bool queue_join(struct ticket *ticket);

/*
 * A uid has one fiber at a time. When a ticket is served, it may ask for that: if the answer is no,
 * it will be served again once the other is over.
 */
bool queue_begin_fiber(struct ticket *ticket);
void queue_end_fiber(struct ticket *ticket);
