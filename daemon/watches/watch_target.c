#include "daemon/watches/watch_target.h"

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "daemon/counting/cgroup.h"
#include "daemon/watches/watch_counters.h"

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
		.start_date_ns = pc_date_ns(),
		.closed_totals = closed_totals_new(&evlist->open_list),
		.charge.account = account_of(QUOTA_WATCHES),
	};
	memcpy(watched->path, path, strlen(path) + 1);
	if (watched->closed_totals && watched->charge.account)
		return watched;
	watch_target_free(watched);
	return NULL;
}

void watch_target_free(struct watch_target *watched)
{
	watch_counters_close(watched);
	closed_totals_free(watched->closed_totals);
	closed_totals_free(watched->late.totals);
	watch_usage_clear(&watched->usage);
	free(watched);
}

void watch_target_note_parent(struct watch_target *watched)
{
	char full[2 * PATH_MAX];
	struct stat parent;
	const char *root;

	cgroup_root(&root);
	snprintf(full, sizeof(full), "%s%s", root, watched->path);
	watched->in_delegated |= stat(dirname(full), &parent) < 0 || parent.st_uid != 0;
}

int watch_target_review(struct watch_target *watched, bool is_prompt)
{
	int r = watch_counters_review(watched, is_prompt);

	if (watched->cpu < 0 && watched->target)
		watch_usage_read_cpus(&watched->usage, watched->target);
	watched->state = r < 0 ? WATCH_TARGET_REFUSED : WATCH_TARGET_COUNTING;
	if (r < 0)
		watch_counters_close(watched);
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

void watch_target_mark_unseen(struct watch_target *watched, const char *reason)
{
	closed_totals_mark_partial(watched->closed_totals, reason);
	watch_usage_mark_partial(&watched->usage);
}

void watch_target_finish(struct watch_target *watched)
{
	note_folder_owner(watched);
	if (watched->counters ? watch_counters_fold(watched) < 0
	                      : !watch_counters_add_departed(watched))
		watch_target_mark_unseen(watched, watched->state == WATCH_TARGET_REFUSED
		                                          ? "pcd had no room to count the cgroup"
		                                          : REASON_GONE_UNSEEN);
	watch_counters_close(watched);
	watch_usage_finish(&watched->usage);
	watched->state = WATCH_TARGET_FINISHED;
	watched->finished_ns = pc_now_ns();
	watched->end_date_ns = pc_date_ns();
	watched->usage_seen_ns = 0;
}

void watch_target_note_unwatched_time(struct watch_target *watched)
{
	struct pc_job_run named;

	if (watched->state == WATCH_TARGET_FINISHED && *watched->job.id &&
	    !watched->is_superseded && job_current_run(watched->job.id, &named) &&
	    (!watched->run || watched->run == named.run))
		watch_target_mark_unseen(
			watched, "for a time pcd was not watching, and the job may have run");
}
