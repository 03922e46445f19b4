/*
 * Tells of the cgroups that match some patterns, as they come and go. It has an inotify watch on
 * each match, and on each folder on the way to one, from the root down. Nothing is polled.
 *
 * An event only names a folder to look at: what counts is what is there by then. So it does not
 * matter if events come late, and after an overflow the cgroup tracker just looks at everything.
 */
#pragma once

#include "proto/base.h"

/* Paths are in plain form. The root is "". */
struct cgroup_tracker_calls {
	void (*found)(void *data, const char *path);
	void (*gone)(void *data, const char *path);
	void (*cpuset_changed)(void *data, const char *path); /* or its cpu.max may have */

	/* One came and went unseen. With NULL, any may have. */
	void (*missed)(void *data, const char *path);

	/* May be NULL. The kernel tells of this only while cgroup.events has been read of late. */
	void (*emptied_or_filled)(void *data, const char *path);
};

struct cgroup_tracker;

/* Tells at once of those that exist. All arguments must outlive the cgroup tracker. */
int cgroup_tracker_start(const char *patterns, const struct cgroup_tracker_calls *calls, void *data,
                         struct cgroup_tracker **ret);

/* At everything, in case a problem has been mended. */
void cgroup_tracker_look_again(struct cgroup_tracker *tracker);

/* Goes on with other patterns and data. It tells of new matches, and may call the lost ones gone.
 */
void cgroup_tracker_redirect(struct cgroup_tracker *tracker, const char *patterns, void *data);

/* Tells of nothing more. */
void cgroup_tracker_free(struct cgroup_tracker *tracker);

/* Why it may be missing cgroups, or NULL. */
const char *cgroup_tracker_problem(const struct cgroup_tracker *tracker);
