/*
 * What pcd.conf asks to have counted all the time: each watch keeps a target for every cgroup that
 * matches its patterns, or for every CPU. Opening a cgroup's events takes a while, so watch targets
 * queue for it, and clients are served in between.
 */
#pragma once

#include "daemon/watches/watch_target.h"

enum {
	WATCH_FINISHED_MAX = 10000, /* over all watches; beyond that, the oldest go early */
};

struct watch {
	struct watch_config config;
	struct evlist *evlist;
	struct cgroup_tracker *tracker;
	struct watch_target *by_path;
	size_t n_in_state[WATCH_TARGET_NEW + 1];
	uint64_t refusals;
	char *failure; /* why it cannot start, or why it last refused a watch target */
};

/* What all watches share. */
int watches_open(void);
void watches_close(void);

/* Chooses its events, and opens nothing. Even after a failure, *ret must be freed. */
int watch_new(const struct watch_config *wanted, struct watch **ret);
void watch_free(struct watch *watch);

/* For one that has started already, this tries again whatever had failed. */
void watch_start(struct watch *watch);

/* Whether each of its events' names still stands for what it counts. */
bool watch_is_up_to_date(const struct watch *watch);

/* Why the watch is missing targets, or NULL. */
const char *watch_problem(const struct watch *watch);

/* The first watch target, of any watch, whose id is at least this. NULL if there is none. */
struct watch_target *watches_target_from(uint64_t id);
struct watch_target *watches_target_after(const struct watch_target *watched);

/* Before a read. One that is queued goes ahead of the others. */
void watches_review_if_due(struct watch_target *watched);

/* Queues them all, for when any cpuset or setting may have changed. */
void watches_review_all(void);

/* For a restart: the watch target at this path, or else a new, finished one. May be NULL. */
struct watch_target *watch_recall(struct watch *watch, const char *path, uint64_t finished_ns);

/* There is one observer, or NULL. The interval is what has just been read, or NULL. */
typedef void watch_target_observer(struct watch_target *watched, const struct interval *interval,
                                   bool is_dropped);
void watches_observe(watch_target_observer *callback);
void watches_announce(struct watch_target *watched, const struct interval *interval);
