/*
 * The kernel detaches a task's events when it execs a setuid program, and says nothing. A tracking
 * event tells afterwards: it is a dummy event on the task, with a one-page ring that keeps the
 * latest records of execs, mappings and the detach. After an ordinary exec, the new program's
 * mappings are recorded. A detach directly after an exec is therefore the kernel's doing.
 *
 * Nothing is polled, so it also works for a program that has long since exited.
 */
#pragma once

#include "proto/base.h"

struct tracking_event {
	int fd;
	void *ring; /* NULL if there was no locked memory for it */
};

/* The locked memory that one takes. */
size_t tracking_event_size(void);

/* Takes the descriptor. For is_essential, see memlock.h. */
struct tracking_event tracking_event_adopt(int fd, bool is_essential);
void tracking_event_close(struct tracking_event *tracking);

/* Whether the kernel has taken it off its task. One with no ring cannot tell. */
bool tracking_event_has_hung_up(const struct tracking_event *tracking);

bool tracking_event_saw_setuid_exec(const struct tracking_event *tracking);

/* Whether there was any exec since *position, which starts at 0 and is moved up to now. */
bool tracking_event_saw_exec(const struct tracking_event *tracking, uint64_t *position);

/* False only if the task has surely started no thread and no child since the ring was mapped. */
bool tracking_event_may_have_seen_fork(const struct tracking_event *tracking);
