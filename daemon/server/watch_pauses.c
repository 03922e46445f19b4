#include "daemon/server/watch_pauses.h"

#include <string.h>
#include <utlist.h>

#include "daemon/counting/mux_pause.h"
#include "daemon/log.h"
#include "daemon/loop.h"
#include "daemon/restart/checkpoint.h"
#include "daemon/server/listener.h"
#include "daemon/sessions/attrib_watch.h"
#include "daemon/sessions/config.h"
#include "daemon/watches/cgroup_tracker.h"
#include "proto/error.h"
#include "proto/pause_folder.h"
#include "proto/text.h"

enum {
	/* After a restart, a job with no cgroup is taken to have had one if its pause is older. */
	PROLOG_SECONDS = 300,
};

static struct watch_pause *pauses;
static struct event *review_timer;
static struct cgroup_tracker *tracker;
static char tracked_patterns[sizeof(config.job_cgroups)];

const struct watch_pause *watch_pauses_first(void)
{
	return pauses;
}

static void review_soon(void *data)
{
	(void)data;
	loop_arm(review_timer, 0);
}

static void on_cgroup(void *data, const char *path)
{
	(void)path;
	review_soon(data);
}

static void ignore_cpuset(void *data, const char *path)
{
	(void)data, (void)path;
}

static void track_cgroups(bool is_wanted)
{
	static const struct cgroup_tracker_calls calls = {
		.found = on_cgroup,
		.gone = on_cgroup,
		.cpuset_changed = ignore_cpuset,
		.missed = on_cgroup,
	};

	if (!is_wanted || strcmp(tracked_patterns, config.job_cgroups) != 0)
		cgroup_tracker_free(PC_MOVE(tracker));
	if (!is_wanted || tracker)
		return;
	memcpy(tracked_patterns, config.job_cgroups, sizeof(tracked_patterns));
	if (cgroup_tracker_start(tracked_patterns, &calls, NULL, &tracker) < 0)
		log_limited(LOG_WARNING, "a pause cannot end with its job's cgroup: %s",
		            pc_error_message());
}

static bool has_cgroup(const char *job)
{
	PC_AUTO(free) char *path = job_find_cgroup(job, NULL);

	return path;
}

static void drop(struct watch_pause *pause)
{
	LL_DELETE(pauses, pause);
	attrib_watch_free(pause->file_watch);
	free(pause);
}

static int watch_file(struct watch_pause *pause)
{
	PC_AUTO(close) int folder = pc_job_folder_open(listener_path(), false);

	attrib_watch_free(PC_MOVE(pause->file_watch));
	return folder < 0 ? folder
	                  : attrib_watch_new(phrase("/proc/self/fd/%d/%s", folder, pause->job).text,
	                                     review_soon, NULL, &pause->file_watch);
}

/* Returns false once it is over for good. */
static bool review_job(struct watch_pause *pause)
{
	bool is_there = has_cgroup(pause->job);

	pause->had_cgroup |= is_there;
	pause->is_in_force = is_there || !pause->had_cgroup;
	if (!pause->stamp)
		return is_there;

	/* A Prolog that is repeated replaces the file. */
	bool is_followed = watch_file(pause) == 0;
	bool goes_on = pause->stamp == pc_pause_stamp_of_run(listener_path(), pause->job);
	if (goes_on && !is_followed)
		log_limited(LOG_WARNING, "the pause of job %s may outlast its Epilog: %s",
		            pause->job, pc_error_message());
	return goes_on;
}

static void set_paused(bool is_paused)
{
	if (is_paused == pause_is_on())
		return;
	mux_pause_set(is_paused);
	log_line(LOG_NOTICE, is_paused ? "the watches are paused" : "the watches go on");

	/* As after a hotplug, the descriptors of sessions on CPUs no longer tell the whole story.
	 */
	checkpoints_note_hotplug();
}

static void review(void)
{
	bool any_in_force = false, any_job = false;

	for (struct watch_pause *pause = pauses, *next; pause; pause = next) {
		next = pause->next;
		if (*pause->job && !review_job(pause)) {
			log_line(LOG_INFO, "job %s has ended, and its pause with it", pause->job);
			drop(pause);
			continue;
		}
		any_in_force |= pause->is_in_force;
		any_job |= *pause->job != '\0';
	}
	set_paused(any_in_force);
	track_cgroups(any_job);
}

static void on_review(int fd, short what, void *data)
{
	(void)fd, (void)what, (void)data;
	review();
}

static void drop_matching(const char *job)
{
	for (struct watch_pause *pause = pauses, *next; pause; pause = next) {
		next = pause->next;
		if (!job || strcmp(pause->job, job) == 0)
			drop(pause);
	}
}

static int add(const struct pc_saved_pause *wanted)
{
	const char *job = wanted->job;
	PC_AUTO(free) struct watch_pause *pause = malloc(sizeof(*pause));

	if (!pause)
		return pc_fail_no_memory();
	*pause =
		(struct watch_pause){ .is_in_force = true,
		                      .asked_ns = pc_now_ns() - wanted->age_ns,
		                      .stamp = wanted->stamp,
		                      .had_cgroup = wanted->age_ns > PROLOG_SECONDS * PC_NS_PER_S };
	snprintf(pause->job, sizeof(pause->job), "%s", job);
	if (pause->stamp && watch_file(pause) < 0)
		return pc_fail(-EIO, "pcd cannot follow the end of job %s: %s", job,
		               pc_error_message());

	drop_matching(job);
	LL_APPEND(pauses, pause);
	pause = NULL;

	/* Before the review, so that no change falls between the two. */
	if (*job)
		track_cgroups(true);
	return 0;
}

int watch_pauses_add(const char *job)
{
	uint64_t stamp = pc_pause_stamp_of_run(listener_path(), job);

	if (*job && !stamp && !has_cgroup(job))
		return pc_fail(
			-ESRCH,
			"job %s has no cgroup on this node, and no Prolog has named it; check "
			"the id, or run 'pcctl job begin %s' first",
			job, job);

	int r = add(&(struct pc_saved_pause){ .job = job, .stamp = stamp });
	review();
	return r;
}

void watch_pauses_remove(const char *job)
{
	drop_matching(*job ? job : NULL);
	review();
}

static void take_up(const struct pc_saved_pause *saved)
{
	if (add(saved) < 0)
		log_line(LOG_WARNING, "a pause is lost: %s", pc_error_message());
}

int watch_pauses_start(void)
{
	if (!(review_timer = evtimer_new(loop, on_review, NULL)))
		return pc_fail_no_memory();
	pc_pauses_visit(listener_path(), take_up);
	review();
	return 0;
}

void watch_pauses_stop(void)
{
	drop_matching(NULL);
	track_cgroups(false);
	loop_forget(PC_MOVE(review_timer));
}
