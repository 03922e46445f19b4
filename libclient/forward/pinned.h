/*
 * pcd opens a pinned group like any other, so it may have to take turns. A program that relies on
 * pinning does not look at its event's times, and would take too low a count for the truth. So we
 * look, as the group is closed, and say so in one line.
 */
#pragma once

#include "libclient/requests/forward.h"
#include "libclient/support/held_event.h"

struct pinned {
	bool is_watched;
	bool inherits, uses_clockid;
	int32_t clockid;
	uint64_t read_format;
	pid_t tid;
	int cpu;

	/* Dummy events of ours, where the leader's own times cannot be had or do not tell. */
	struct held_event member;
	struct held_event clock; /* on the same thread and CPU, and always on */
	uint64_t head_start_ns;  /* the longest that the leader can have run before that */
};

/* For any event that has just been opened, after a request at that time. It fills in *pinned. */
void pinned_begin(struct pinned *pinned, const struct pc_forward_call *call,
                  struct held_event leader, uint64_t asked_ns);

/* The program may read its whole group from now on, and must find no member of ours in it. */
void pinned_leave_group(struct pinned *pinned);

void pinned_finish(struct pinned *pinned, struct held_event leader);
