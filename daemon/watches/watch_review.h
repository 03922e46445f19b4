/*
 * What happens to a watch target as its cgroup comes, changes and goes. Opening a cgroup's events
 * takes a while, so watch targets queue for a review, and clients are served in between.
 */
#pragma once

#include "daemon/watches/cgroup_tracker.h"
#include "daemon/watches/watch_table.h"

/* Their data is the watch. */
extern const struct cgroup_tracker_calls watch_review_calls;

/* What all watches share. */
int watches_open(void);
void watches_close(void);

/* A new watch target, which is queued. */
void watch_review_add(struct watch *watch, const char *path, int cpu);

/* Keeps the last error's message as the watch's, and logs it. */
void watch_note_failure(struct watch *watch);

/* Before a read. One that is queued goes ahead of the others. */
void watches_review_if_due(struct watch_target *watched);

/* Queues them all, for when any cpuset or setting may have changed. */
void watches_review_all(void);
