/*
 * What pcd.conf asks to have counted all the time: each watch keeps a target for every cgroup that
 * matches its patterns, or for every CPU.
 */
#pragma once

#include "daemon/watches/watch_review.h"
#include "daemon/watches/watch_target_state.h"

/* Chooses its events, and opens nothing. Even after a failure, *ret must be freed. */
int watch_new(const struct watch_config *wanted, struct watch **ret);
void watch_free(struct watch *watch);

/*
 * For one that has started already, this tries again whatever had failed. A new one takes over the
 * targets and events that it shares with the previous watch of its name, which may be NULL. Such
 * targets need watches_review_all().
 */
void watch_start(struct watch *watch, struct watch *previous);

/* Whether it is meant to count this cgroup, or the CPU of this number. */
bool watch_matches(const struct watch *watch, const char *path);

/* Whether each of its events' names still stands for what it counts. */
bool watch_is_up_to_date(const struct watch *watch);

/* Why the watch is missing targets, or NULL. */
const char *watch_problem(const struct watch *watch);
