#include "daemon/watches/watch_target.h"

#include <string.h>
#include <sys/stat.h>

#include "daemon/counting/attach.h"
#include "daemon/counting/attach_cpus.h"
#include "daemon/counting/cgroup.h"
#include "proto/error.h"

const struct client watcher = { .grants = GRANT_MONITOR | GRANT_KERNEL_MODE };

struct watch_target *watch_target_new(const struct evlist *evlist, const char *path, int cpu)
{
	struct watch_target *watched = calloc(1, sizeof(*watched) + strlen(path) + 1);

	if (!watched)
		return NULL;
	*watched = (struct watch_target){
		.evlist = evlist,
		.state = WATCH_TARGET_NEW,
		.cpu = cpu,
		.job = job_of_cgroup(path),
		.owner = PC_NO_OWNER,
		.totals_owner = PC_NO_OWNER,
		.closed_totals = closed_totals_new(&evlist->open_list),
		.charge.account = account_of(QUOTA_WATCHES),
	};
	memcpy(watched->path, path, strlen(path) + 1);
	if (watched->closed_totals && watched->charge.account)
		return watched;
	watch_target_free(watched);
	return NULL;
}

static void close_counters(struct watch_target *watched)
{
	free(PC_MOVE(watched->baseline));
	counters_free(PC_MOVE(watched->counters));
	target_free(PC_MOVE(watched->target));
	charge_release(&watched->charge);
}

void watch_target_free(struct watch_target *watched)
{
	close_counters(watched);
	closed_totals_free(watched->closed_totals);
	free(watched);
}

int watch_target_read(struct watch_target *watched, struct snapshot **ret_now, struct interval *ret)
{
	*ret = (struct interval){ .carried = watched->closed_totals };
	if (!watched->counters)
		return 0;
	if (!(*ret_now = counters_snapshot(watched->counters)))
		return pc_fail_no_memory();

	*ret = (struct interval){ .counters = watched->counters,
		                  .from = watched->baseline,
		                  .to = *ret_now,
		                  .n_contexts = watched->counters->n_contexts,
		                  .carried = watched->closed_totals };
	return 0;
}

uint64_t watch_target_elapsed_ns(const struct watch_target *watched)
{
	return watched->elapsed_ns +
	       (watched->baseline ? pc_now_ns() - watched->baseline->time_ns : 0);
}

static int fold(struct watch_target *watched)
{
	struct snapshot *now = NULL;
	struct interval interval;

	int r = watch_target_read(watched, &now, &interval);
	if (!now)
		return r;
	closed_totals_add(watched->closed_totals, watched->evlist, &interval);
	watched->elapsed_ns += now->time_ns - watched->baseline->time_ns;
	free(watched->baseline);
	watched->baseline = now;
	return 0;
}

static int reserve(void *payer, struct footprint counters)
{
	struct watch_target *watched = payer;

	return charge_set(&watched->charge, RESOURCE_DESCRIPTORS,
	                  counters.descriptors + (watched->cpu < 0));
}

static struct attach_args attach_args_of(struct watch_target *watched)
{
	return (struct attach_args){ .client = &watcher,
		                     .target = watched->target,
		                     .open_list = &watched->evlist->open_list,
		                     .reserve = reserve,
		                     .payer = watched };
}

static int make_target(struct watch_target *watched)
{
	if (watched->cpu >= 0) {
		int r = target_new_cpus(NULL, &watched->target);

		if (r == 0) {
			watched->target->cpus = (struct pc_cpuset){ 0 };
			pc_cpuset_add(&watched->target->cpus, watched->cpu);
		}
		return r;
	}

	int r = target_new_cgroup(watched->path, &watched->target);
	return r != 0 ? r
	              : cgroup_allowed_cpus(watched->target->cgroup, watched->path,
	                                    &watched->target->cpus);
}

/* The kernel's own account of the cgroup shows exactly whether counting began too late. */
static void note_late_start(struct watch_target *watched)
{
	uint64_t usage_ns = watched->cpu < 0 ? cgroup_usage_ns(watched->target->cgroup) : 0;

	if (usage_ns > watched->usage_seen_ns) {
		watched->missed_ns += usage_ns - watched->usage_seen_ns;
		closed_totals_mark_partial(watched->closed_totals,
		                           "the cgroup was running before the watch reached it");
	}
}

static int start(struct watch_target *watched)
{
	int r = make_target(watched);

	if (r == 0)
		r = attach(attach_args_of(watched), &watched->counters);
	if (r != 0)
		return r;
	if (!(watched->baseline = counters_snapshot(watched->counters)))
		return pc_fail_no_memory();
	counters_forget_history(watched->counters);
	if (watched->state == WATCH_TARGET_REFUSED)
		closed_totals_mark_partial(watched->closed_totals,
		                           "for a time, pcd had no room to count it");
	note_late_start(watched);
	return 0;
}

static bool has_more(const struct pc_cpuset *cpus, const struct pc_cpuset *than)
{
	for (size_t i = 0; i < PC_LENGTH(cpus->words); i++)
		if (cpus->words[i] & ~than->words[i])
			return true;
	return false;
}

static int follow_cpuset(struct watch_target *watched, bool is_prompt)
{
	struct target *target = watched->target;
	struct attach_args args = attach_args_of(watched);
	struct pc_cpuset allowed;

	/* A cgroup that has just gone has no cpuset, which would read as that of its parent. */
	if (watched->cpu >= 0 || cgroup_allowed_cpus(target->cgroup, watched->path, &allowed) < 0 ||
	    memcmp(&allowed, &target->cpus, sizeof(allowed)) == 0 || !cgroup_exists(target->cgroup))
		return 0;

	bool grows = has_more(&allowed, &target->cpus);
	uint64_t usage_ns = cgroup_usage_ns(target->cgroup);
	int r = fold(watched);

	if (r == 0) {
		target->cpus = allowed;
		r = attach_cpus_again(&args, watched->counters, &watched->baseline);
	}
	if (r < 0)
		watched->usage_seen_ns = usage_ns;
	else if (grows && (!is_prompt || cgroup_is_populated(target->cgroup)))
		closed_totals_mark_partial(watched->closed_totals,
		                           "its cpuset grew while it ran, and the first moments on "
		                           "the new CPUs may be missing");
	return r;
}

/* The configuration may have changed. A cgroup that has just gone is no job's, but was. */
static void renew_job(struct watch_target *watched)
{
	struct job job = job_of_cgroup(watched->path);

	if (strcmp(job.id, watched->job.id) != 0 &&
	    (*job.id || (watched->target && cgroup_exists(watched->target->cgroup)))) {
		watched->job = job;
		watched->owner = PC_NO_OWNER;
	}
}

int watch_target_review(struct watch_target *watched, bool is_prompt)
{
	if (watched->state == WATCH_TARGET_FINISHED)
		return 0;

	renew_job(watched);
	watch_target_refresh_owner(watched);
	int r = watched->counters ? follow_cpuset(watched, is_prompt) : start(watched);
	watched->state = r < 0 ? WATCH_TARGET_REFUSED : WATCH_TARGET_COUNTING;
	if (r < 0)
		close_counters(watched);
	return r;
}

static void note_folder_owner(struct watch_target *watched)
{
	struct stat folder;

	if (*watched->job.id || !watched->target || fstat(watched->target->cgroup, &folder) < 0)
		return;
	bool is_same =
		watched->totals_owner == PC_NO_OWNER || watched->totals_owner == folder.st_uid;
	watched->totals_owner = is_same ? folder.st_uid : 0;
}

void watch_target_finish(struct watch_target *watched)
{
	watch_target_refresh_owner(watched);
	note_folder_owner(watched);
	if (!watched->counters || fold(watched) < 0)
		closed_totals_mark_partial(watched->closed_totals,
		                           watched->state == WATCH_TARGET_REFUSED
		                                   ? "pcd had no room to count the cgroup"
		                                   : REASON_GONE_UNSEEN);
	close_counters(watched);
	watched->state = WATCH_TARGET_FINISHED;
	watched->finished_ns = pc_now_ns();
	watched->usage_seen_ns = 0;
}

static void begin_again(struct watch_target *watched)
{
	struct closed_totals *closed_totals = watched->closed_totals;

	fold(watched);
	free(PC_MOVE(closed_totals->partial_reason));
	closed_totals->present = 0;
	memset(closed_totals->accums, 0,
	       watched->evlist->open_list.n_events * sizeof(*closed_totals->accums));
	watched->elapsed_ns = watched->missed_ns = watched->usage_seen_ns = 0;
	if (watched->counters)
		note_late_start(watched);
}

void watch_target_refresh_owner(struct watch_target *watched)
{
	uid_t named = *watched->job.id && watched->state != WATCH_TARGET_FINISHED
	                      ? job_owner(watched->job.id)
	                      : PC_NO_OWNER;

	if (named == PC_NO_OWNER)
		return;
	/* A job's id can come round again, and the new owner must not see the old totals. */
	if (watched->totals_owner != PC_NO_OWNER && watched->totals_owner != named)
		begin_again(watched);
	watched->owner = watched->totals_owner = named;
}

void watch_target_note_unwatched_time(struct watch_target *watched)
{
	if (watched->state == WATCH_TARGET_FINISHED && *watched->job.id &&
	    job_owner(watched->job.id) != PC_NO_OWNER)
		closed_totals_mark_partial(
			watched->closed_totals,
			"for a time pcd was not watching, and the job may have run");
}
