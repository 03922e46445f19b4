/*
 * The administrator's standing orders: each watch keeps a subject for every cgroup that matches its
 * patterns, or for every CPU. Opening a cgroup's events takes a while, so subjects queue for it,
 * and clients are served in between.
 */
#pragma once

#include "daemon/watches/subject.h"

enum {
	WATCH_FINISHED_MAX = 10000, /* over all watches; beyond that, the oldest go early */
};

struct watch {
	struct watch_config config;
	struct evlist *evlist;
	struct scout *scout;
	struct subject *by_path;
	size_t n_in_state[SUBJECT_NEW + 1];
	uint64_t refusals;
	char *failure; /* why it cannot start, or why it last refused a subject */
};

/* What all watches share. */
int watches_open(void);
void watches_close(void);

/* Chooses its events, and opens nothing. Even after a failure, *ret must be freed. */
int watch_new(const struct watch_config *wanted, struct watch **ret);
void watch_free(struct watch *watch);

/* For one that has started already, this tries again whatever had failed. */
void watch_start(struct watch *watch);

/* Why the watch is missing subjects, or NULL. */
const char *watch_problem(const struct watch *watch);

/* The first subject, of any watch, whose id is at least this. NULL if there is none. */
struct subject *watches_subject_from(uint64_t id);
struct subject *watches_subject_after(const struct subject *subject);

/* Before a read. One that is queued goes ahead of the others. */
void watches_review_if_due(struct subject *subject);

/* Queues them all, for when any cpuset or setting may have changed. */
void watches_review_all(void);

/* For a restart: the subject at this path, or else a new, finished one. May be NULL. */
struct subject *watch_recall(struct watch *watch, const char *path, uint64_t finished_ns);

/* There is one observer, or NULL. The interval is what has just been read, or NULL. */
typedef void subject_observer(struct subject *subject, const struct interval *interval,
                              bool is_dropped);
void watches_observe(subject_observer *callback);
void watches_announce(struct subject *subject, const struct interval *interval);
