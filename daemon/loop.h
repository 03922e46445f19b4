/* The server's one event loop. */
#pragma once

#include <event2/event.h>

#include "proto/base.h"

/* Valid between loop_open() and loop_close(). */
extern struct event_base *loop;

int loop_open(void);
void loop_close(void);

/* Arms an event, to fire after this long at the latest. */
void loop_arm(struct event *event, uint64_t timeout_ns);

/* Calls back each time fd is readable. NULL without memory. */
struct event *loop_watch(int fd, event_callback_fn callback, void *data);

/* event_free(), for an event that may be NULL. */
void loop_forget(struct event *event);
