/* A perf event's descriptor, which the program may close at any time, and whose number it may
 * reuse. */
#pragma once

#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "proto/base.h"

/* All zero for none. */
struct held_event {
	int fd;
	uint64_t id;
};

/* The kernel's id, which it gives to no other event. 0 if that is no event's descriptor. */
static inline uint64_t event_id_of(int fd)
{
	uint64_t id = 0;

	return ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0 ? id : 0;
}

static inline bool held_event_is_intact(struct held_event event)
{
	return event.id && event_id_of(event.fd) == event.id;
}
