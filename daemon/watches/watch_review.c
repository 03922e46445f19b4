#include "daemon/watches/watch_review.h"

#include <string.h>

#include "daemon/log.h"
#include "daemon/loop.h"
#include "daemon/watches/watch_counters.h"
#include "daemon/watches/watch_jobs.h"
#include "proto/error.h"

enum {
	RETRY_MS = 100,      /* so that one round of tries serves many cgroups that go together */
	RETRY_FAILURES = 16, /* that end a round; the next begins with the others */
};

static struct watch_target *to_review, *refused;
static struct event *review_timer, *retry_timer;
static size_t failures_left; /* in this round of tries */

static void ask_for_review(struct watch_target *watched)
{
	watch_table_enqueue(watched, &to_review);
	loop_arm(review_timer, 0);
}

void watch_note_failure(struct watch *watch)
{
	free(watch->failure);
	watch->failure = strdup(pc_error_message());
	log_limited(LOG_WARNING, "watch %s: %s", watch->config.name, pc_error_message());
}

static void review(struct watch_target *watched)
{
	enum watch_target_state before = watched->state;

	if (before == WATCH_TARGET_FINISHED)
		return;
	watch_jobs_identify(watched);
	watch_jobs_refresh(watched);
	int r = watch_target_review(watched, watched->queue == &to_review);
	watched->reviewed_ns = pc_now_ns();

	/* It has gone already, and the cgroup tracker is about to say so. */
	if (r == -ESRCH && before == WATCH_TARGET_NEW)
		watched->state = WATCH_TARGET_NEW;
	watch_table_recount(watched, before);
	if (r < 0)
		watch_table_enqueue(watched, &refused);
	else
		watch_jobs_follow(watched);
	if (watched->state != before)
		watches_announce(watched, NULL);

	if (watched->state == WATCH_TARGET_REFUSED && before != WATCH_TARGET_REFUSED) {
		watched->watch->refusals++;
		pc_error_set("%s '%s' is refused: %s", watched->cpu < 0 ? "cgroup" : "CPU",
		             pc_quote(watched->path).text, pc_error_message());
		watch_note_failure(watched->watch);
	}
}

/* A partition beside a cgroup can change its cpuset, with no notice to the cgroup tracker. */
void watches_review_if_due(struct watch_target *watched)
{
	if (watched->queue == &to_review || pc_now_ns() > watched->reviewed_ns + 60 * PC_NS_PER_S)
		review(watched);
	watch_jobs_refresh(watched);
	if (watched->counters)
		watch_jobs_sample(watched);
}

static void retry_first(void)
{
	struct watch_target *watched = refused;

	watch_table_enqueue(watched, NULL);
	review(watched);
	failures_left -= watched->queue == &refused;
}

static bool has_work(void)
{
	return to_review || (refused && failures_left);
}

static void on_review(int fd, short what, void *data)
{
	uint64_t deadline_ns = pc_now_ns() + PC_NS_PER_MS;

	(void)fd, (void)what, (void)data;
	while (has_work() && pc_now_ns() < deadline_ns) {
		if (to_review)
			review(to_review);
		else
			retry_first();
	}
	if (has_work())
		loop_arm(review_timer, 0);
	else
		failures_left = 0;
}

static void on_retry(int fd, short what, void *data)
{
	failures_left = RETRY_FAILURES;
	on_review(fd, what, data);
}

void watch_review_add(struct watch *watch, const char *path, int cpu)
{
	struct watch_target *watched = watch_table_add(watch, path, cpu, false);

	if (!watched) {
		pc_fail_no_memory();
		watch_note_failure(watch);
		watch->refusals++;
		return;
	}
	if (cpu < 0)
		watch_target_note_parent(watched);
	ask_for_review(watched);
}

static void on_found(void *watch, const char *path)
{
	struct watch_target *watched = watch_table_find(watch, path);

	if (!watched) {
		watch_review_add(watch, path, -1);
		return;
	}

	enum watch_target_state before = watched->state;
	watched->state = WATCH_TARGET_NEW;
	watched->owner = PC_NO_OWNER;
	watch_target_note_parent(watched);
	watch_table_recount(watched, before);
	ask_for_review(watched);
}

static void on_gone(void *watch, const char *path)
{
	struct watch_target *watched = watch_table_find(watch, path);

	if (!watched)
		return;
	enum watch_target_state before = watched->state;
	watch_jobs_refresh(watched);
	watch_target_finish(watched);
	watch_jobs_add_energy(watched);
	watch_table_recount(watched, before);
	watch_table_retire(watched);

	if (before == WATCH_TARGET_COUNTING && refused && !evtimer_pending(retry_timer, NULL))
		loop_arm(retry_timer, RETRY_MS * PC_NS_PER_MS);
}

static void on_missed(void *data, const char *path)
{
	struct watch *watch = data;
	struct watch_target *watched = path ? watch_table_find(watch, path) : NULL;

	if (watched && watched->state != WATCH_TARGET_FINISHED) {
		watch_jobs_refresh(watched);
		if (!watch_counters_add_departed(watched))
			watch_target_mark_unseen(watched, REASON_GONE_UNSEEN);
	} else if (path) {
		on_found(watch, path);
		on_gone(watch, path);
	} else {
		for (watched = watch->by_path; watched; watched = watched->by_path.next)
			watch_target_note_unwatched_time(watched);
	}
}

static void on_cpuset_changed(void *watch, const char *path)
{
	struct watch_target *watched = watch_table_find(watch, path);

	if (watched && watched->state != WATCH_TARGET_FINISHED)
		ask_for_review(watched);
}

static void on_emptied_or_filled(void *watch, const char *path)
{
	struct watch_target *watched = watch_table_find(watch, path);

	if (watched && watched->state == WATCH_TARGET_COUNTING)
		watches_review_if_due(watched);
}

const struct cgroup_tracker_calls watch_review_calls = { on_found, on_gone, on_cpuset_changed,
	                                                 on_missed, on_emptied_or_filled };

void watches_review_all(void)
{
	for (struct watch_target *watched = watches_target_from(0); watched;
	     watched = watches_target_after(watched))
		if (watched->state != WATCH_TARGET_FINISHED)
			ask_for_review(watched);
	watch_table_check_expiry();
}

int watches_open(void)
{
	review_timer = evtimer_new(loop, on_review, NULL);
	retry_timer = evtimer_new(loop, on_retry, NULL);

	int r = review_timer && retry_timer ? watch_table_open() : pc_fail_no_memory();
	return r != 0 ? r : watch_jobs_open();
}

void watches_close(void)
{
	loop_forget(PC_MOVE(review_timer));
	loop_forget(PC_MOVE(retry_timer));
	watch_table_close();
	watch_jobs_close();
}
