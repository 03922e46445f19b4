#include "daemon/watches/watch_table.h"

#include <malloc.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "daemon/loop.h"
#include "proto/error.h"

static struct job_targets {
	char id[PC_JOB_ID_MAX + 1];
	struct watch_target *first;
	UT_hash_handle hh;
} * by_job;

static struct watch_target *by_id, *finished;
static uint64_t last_id;
static size_t n_finished;
static bool is_unsorted; /* the finished, just after a restart */
static struct event *expiry_timer;

static watch_target_observer *observer;

void watches_observe(watch_target_observer *callback)
{
	observer = callback;
}

void watches_announce(struct watch_target *watched, const struct interval *interval)
{
	if (observer)
		observer(watched, interval, false);
}

void watch_table_enqueue(struct watch_target *watched, struct watch_target **queue)
{
	if (watched->queue == queue)
		return;
	if (watched->queue)
		DL_DELETE(*watched->queue, watched);
	watched->queue = queue;
	if (queue)
		DL_APPEND(*queue, watched);
}

void watch_table_recount(const struct watch_target *watched, enum watch_target_state before)
{
	watched->watch->n_in_state[before]--;
	watched->watch->n_in_state[watched->state]++;
	n_finished += (watched->state == WATCH_TARGET_FINISHED) - (before == WATCH_TARGET_FINISHED);
}

static int by_number(const struct watch_target *a, const struct watch_target *b)
{
	return (a->id > b->id) - (a->id < b->id);
}

static struct job_targets *find_job(const char *id)
{
	struct job_targets *job;

	HASH_FIND_STR(by_job, id, job);
	return job;
}

static void join_job(struct watch_target *watched)
{
	struct job_targets *job = find_job(watched->job.id);

	if (!job && *watched->job.id && (job = calloc(1, sizeof(*job)))) {
		memcpy(job->id, watched->job.id, sizeof(job->id));
		HASH_ADD_STR(by_job, id, job);
	}
	if (!(watched->of_job = job))
		return;
	DL_APPEND2(job->first, watched, prev_of_job, next_of_job);
	if (watched->prev_of_job->id > watched->id)
		DL_SORT2(job->first, by_number, prev_of_job, next_of_job);
}

static void leave_job(struct watch_target *watched)
{
	struct job_targets *job = PC_MOVE(watched->of_job);

	if (!job)
		return;
	DL_DELETE2(job->first, watched, prev_of_job, next_of_job);
	if (!job->first) {
		HASH_DEL(by_job, job);
		free(job);
	}
}

struct watch_target *watch_table_of_job(const char *id)
{
	const struct job_targets *job = find_job(id);

	return job ? job->first : NULL;
}

void watch_table_set_job(struct watch_target *watched, struct job job)
{
	leave_job(watched);
	watched->job = job;
	join_job(watched);
}

static void join_watch(struct watch_target *watched, struct watch *watch)
{
	watched->watch = watch;
	watch->n_in_state[watched->state]++;
	if (!watched->is_superseded)
		HASH_ADD_KEYPTR(by_path, watch->by_path, watched->path, strlen(watched->path),
		                watched);
}

static void leave_watch(struct watch_target *watched)
{
	watched->watch->n_in_state[watched->state]--;
	if (!watched->is_superseded)
		HASH_DELETE(by_path, watched->watch->by_path, watched);
}

struct watch_target *watch_table_add(struct watch *watch, const char *path, int cpu,
                                     bool is_superseded)
{
	struct watch_target *watched = watch_target_new(watch->evlist, path, cpu);

	if (!watched)
		return NULL;
	watched->id = ++last_id;
	watched->is_superseded = is_superseded;
	HASH_ADD(by_id, by_id, id, sizeof(watched->id), watched);
	join_watch(watched, watch);
	join_job(watched);
	return watched;
}

void watch_table_drop(struct watch_target *watched)
{
	if (observer)
		observer(watched, NULL, true);
	watch_table_enqueue(watched, NULL);
	n_finished -= watched->state == WATCH_TARGET_FINISHED;
	HASH_DELETE(by_id, by_id, watched);
	leave_watch(watched);
	leave_job(watched);
	watch_target_free(watched);
}

void watch_table_move(struct watch_target *watched, struct watch *to)
{
	leave_watch(watched);
	join_watch(watched, to);
}

struct watch_target *watch_table_find(const struct watch *watch, const char *path)
{
	struct watch_target *watched;

	HASH_FIND(by_path, watch->by_path, path, strlen(path), watched);
	return watched;
}

struct watch_target *watches_target_from(uint64_t id)
{
	struct watch_target *watched;

	HASH_FIND(by_id, by_id, &id, sizeof(id), watched);
	if (!watched)
		for (watched = by_id; watched && watched->id < id;)
			watched = watches_target_after(watched);
	return watched;
}

struct watch_target *watches_target_after(const struct watch_target *watched)
{
	return watched->by_id.next;
}

static int by_finish(const struct watch_target *a, const struct watch_target *b)
{
	return (a->finished_ns > b->finished_ns) - (a->finished_ns < b->finished_ns);
}

static void on_expiry(int fd, short what, void *data)
{
	uint64_t retention_ns = config.retention_s * PC_NS_PER_S, now_ns = pc_now_ns();

	(void)fd, (void)what, (void)data;
	if (is_unsorted)
		DL_SORT(finished, by_finish);
	is_unsorted = false;
	while (finished && finished->finished_ns + retention_ns <= now_ns)
		watch_table_drop(finished);

	/* Those that finished together go together. */
	if (finished)
		loop_arm(expiry_timer,
		         MAX(finished->finished_ns + retention_ns - now_ns, PC_NS_PER_S / 2));
	malloc_trim(0);
}

void watch_table_retire(struct watch_target *watched)
{
	watch_table_enqueue(watched, &finished);
	watches_announce(watched, NULL);
	if (n_finished > WATCH_FINISHED_MAX)
		watch_table_drop(finished);
	if (!evtimer_pending(expiry_timer, NULL))
		loop_arm(expiry_timer, config.retention_s * PC_NS_PER_S);
}

struct watch_target *watch_table_recall(struct watch *watch, const char *path, bool is_superseded,
                                        uint64_t finished_ns)
{
	struct watch_target *watched = n_finished < WATCH_FINISHED_MAX
	                                       ? watch_table_add(watch, path, -1, is_superseded)
	                                       : NULL;

	if (!watched)
		return NULL;
	watched->state = WATCH_TARGET_FINISHED;
	watched->finished_ns = finished_ns ? finished_ns : pc_now_ns();
	watch_table_recount(watched, WATCH_TARGET_NEW);
	watch_table_enqueue(watched, &finished);
	watch_table_check_expiry();
	is_unsorted = true;
	return watched;
}

void watch_table_check_expiry(void)
{
	if (finished)
		loop_arm(expiry_timer, 0);
}

int watch_table_open(void)
{
	return (expiry_timer = evtimer_new(loop, on_expiry, NULL)) ? 0 : pc_fail_no_memory();
}

void watch_table_close(void)
{
	loop_forget(PC_MOVE(expiry_timer));
}
