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
#include "daemon/watches/energy_share.h"
#include "daemon/watches/watch_usage.h"

#define REASON_GONE_UNSEEN "the cgroup came and went before the watch reached it"

/* Numbered as Subject.State in pcd.proto. */
enum watch_target_state {
	WATCH_TARGET_COUNTING,
	WATCH_TARGET_FINISHED,
	WATCH_TARGET_REFUSED,
	WATCH_TARGET_NEW, /* seen, but not looked at yet */
};

/* For when the watch has gained events since the target's totals began. */
struct late_events {
	uint64_t indexes;             /* a bit for each of them in the open list */
	struct closed_totals *totals; /* of all events since the last gain, or NULL */
	uint64_t elapsed_before_ns;   /* the part of the target's that came before that */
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
	uint64_t finished_ns, start_date_ns, end_date_ns;
	uint64_t run;       /* of its job, or 0 */
	bool is_superseded; /* a later run of the job has its path now */
	bool in_delegated;
	struct late_events late;
	struct watch_usage usage;
	struct energy_share energy; /* only of a job's own cgroup */

	/* While it is counting. */
	struct charge charge;
	struct target *target;
	struct counters *counters;
	struct snapshot *baseline;

	/* For its watch. */
	uint64_t id, reviewed_ns, sampled_ns;
	struct watch *watch;
	struct watch_target **queue, *prev, *next;
	struct job_targets *of_job;
	struct watch_target *prev_of_job, *next_of_job;
	UT_hash_handle by_id, by_path;

	char path[]; /* or the CPU's number */
};

static inline bool watch_target_is_whole_job(const struct watch_target *watched)
{
	return *watched->job.id && !watched->path[watched->job.path_length];
}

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

/* Its cgroup has just been found. */
void watch_target_note_parent(struct watch_target *watched);

/* Its cgroup may have run where neither counters nor readings saw it. */
void watch_target_mark_unseen(struct watch_target *watched, const char *reason);
