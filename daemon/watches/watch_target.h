/*
 * One cgroup or CPU under one watch. Its totals are its closed totals plus what its counters have
 * added since their baseline. Counters are folded into the closed totals whenever they change or
 * close, so the totals only grow, across changes of cpuset and across removal and recreation.
 */
#pragma once

#include <uthash.h>

#include "daemon/sessions/job.h"
#include "daemon/sessions/quota.h"
#include "daemon/sessions/value.h"

#define REASON_GONE_UNSEEN "the cgroup came and went before the watch reached it"

/* Numbered as Subject.State in pcd.proto. */
enum watch_target_state {
	WATCH_TARGET_COUNTING,
	WATCH_TARGET_FINISHED,
	WATCH_TARGET_REFUSED,
	WATCH_TARGET_NEW, /* seen, but not looked at yet */
};

struct watch_target {
	const struct evlist *evlist;
	enum watch_target_state state;
	int cpu;                /* or -1 for a cgroup */
	uint64_t usage_seen_ns; /* how much of this incarnation's CPU time is accounted for */

	/* Saved, by watch_target_state.c, as is the path. Its descriptors are never stored. */
	struct job job;
	uid_t owner;        /* of the job as of the last refresh, or PC_NO_OWNER */
	uid_t totals_owner; /* whose the totals are, of a job or a delegated cgroup that has been
	                       before */
	struct closed_totals *closed_totals;
	uint64_t elapsed_ns; /* that is in the closed totals */
	uint64_t missed_ns;  /* CPU time that the cgroup used before it was counted */
	uint64_t finished_ns;

	/* While it is counting. */
	struct charge charge;
	struct target *target;
	struct counters *counters;
	struct snapshot *baseline;

	/* For its watch. */
	uint64_t id, reviewed_ns;
	struct watch *watch;
	struct watch_target **queue, *prev, *next;
	UT_hash_handle by_id, by_path;

	char path[]; /* or the CPU's number */
};

/* Whom watches open their events for. */
extern const struct client watcher;

/* NULL without memory. */
struct watch_target *watch_target_new(const struct evlist *evlist, const char *path, int cpu);
void watch_target_free(struct watch_target *watched);

/*
 * Starts counting, or follows a change of cpuset. On failure the watch target is refused, whole.
 * is_prompt says that any change has only just been made.
 */
int watch_target_review(struct watch_target *watched, bool is_prompt);

/* A job that has finished here, but whose Epilog has not run, may have had more steps meanwhile. */
void watch_target_note_unwatched_time(struct watch_target *watched);

/* Its cgroup has gone. */
void watch_target_finish(struct watch_target *watched);

/* Reads who owns its job. If root has named a new owner, the totals begin again. */
void watch_target_refresh_owner(struct watch_target *watched);

/* Its totals. *ret_now holds the interval's end, for the caller to free. */
int watch_target_read(struct watch_target *watched, struct snapshot **ret_now,
                      struct interval *ret);
uint64_t watch_target_elapsed_ns(const struct watch_target *watched);

/* The interval is what was just read, or NULL to read now. NULL without memory. */
Saved__Subject *watch_target_save(struct obstack *arena, struct watch_target *watched,
                                  const struct interval *interval);

/*
 * Once the watches have started. Returns the one that got the totals, or NULL if they are dropped,
 * as those of a watch that has changed are.
 */
struct watch_target *watch_target_restore(const uint8_t *message, size_t size);
