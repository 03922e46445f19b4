#include "daemon/watches/subject.h"

#include <string.h>
#include <sys/stat.h>

#include "daemon/counting/attach.h"
#include "daemon/counting/attach_cpus.h"
#include "daemon/counting/cgroup.h"
#include "proto/error.h"

const struct client watcher = { .grants = GRANT_MONITOR | GRANT_KERNEL_MODE };

struct subject *subject_new(const struct evlist *evlist, const char *path, int cpu)
{
	struct subject *subject = calloc(1, sizeof(*subject) + strlen(path) + 1);

	if (!subject)
		return NULL;
	*subject = (struct subject){
		.evlist = evlist,
		.state = SUBJECT_NEW,
		.cpu = cpu,
		.job = job_of_cgroup(path),
		.owner = PC_NO_OWNER,
		.totals_owner = PC_NO_OWNER,
		.closed_totals = closed_totals_new(&evlist->open_list),
		.charge.account = account_of(QUOTA_WATCHES),
	};
	memcpy(subject->path, path, strlen(path) + 1);
	if (subject->closed_totals && subject->charge.account)
		return subject;
	subject_free(subject);
	return NULL;
}

static void close_counters(struct subject *subject)
{
	free(PC_MOVE(subject->baseline));
	counters_free(PC_MOVE(subject->counters));
	target_free(PC_MOVE(subject->target));
	charge_release(&subject->charge);
}

void subject_free(struct subject *subject)
{
	close_counters(subject);
	closed_totals_free(subject->closed_totals);
	free(subject);
}

int subject_read(struct subject *subject, struct snapshot **ret_now, struct interval *ret)
{
	*ret = (struct interval){ .carried = subject->closed_totals };
	if (!subject->counters)
		return 0;
	if (!(*ret_now = counters_snapshot(subject->counters)))
		return pc_fail_no_memory();

	*ret = (struct interval){ .counters = subject->counters,
		                  .from = subject->baseline,
		                  .to = *ret_now,
		                  .n_contexts = subject->counters->n_contexts,
		                  .carried = subject->closed_totals };
	return 0;
}

uint64_t subject_elapsed_ns(const struct subject *subject)
{
	return subject->elapsed_ns +
	       (subject->baseline ? pc_now_ns() - subject->baseline->time_ns : 0);
}

static int fold(struct subject *subject)
{
	struct snapshot *now = NULL;
	struct interval interval;

	int r = subject_read(subject, &now, &interval);
	if (!now)
		return r;
	closed_totals_add(subject->closed_totals, subject->evlist, &interval);
	subject->elapsed_ns += now->time_ns - subject->baseline->time_ns;
	free(subject->baseline);
	subject->baseline = now;
	return 0;
}

static int reserve(void *payer, struct footprint counters)
{
	struct subject *subject = payer;

	return charge_set(&subject->charge, RESOURCE_DESCRIPTORS,
	                  counters.descriptors + (subject->cpu < 0));
}

static struct attach_args attach_args_of(struct subject *subject)
{
	return (struct attach_args){ .client = &watcher,
		                     .target = subject->target,
		                     .open_list = &subject->evlist->open_list,
		                     .reserve = reserve,
		                     .payer = subject };
}

static int make_target(struct subject *subject)
{
	if (subject->cpu >= 0) {
		int r = target_new_cpus(NULL, &subject->target);

		if (r == 0) {
			subject->target->cpus = (struct pc_cpuset){ 0 };
			pc_cpuset_add(&subject->target->cpus, subject->cpu);
		}
		return r;
	}

	int r = target_new_cgroup(subject->path, &subject->target);
	return r != 0 ? r
	              : cgroup_allowed_cpus(subject->target->cgroup, subject->path,
	                                    &subject->target->cpus);
}

/* The kernel's own account of the cgroup shows exactly whether counting began too late. */
static void note_late_start(struct subject *subject)
{
	uint64_t usage_ns = subject->cpu < 0 ? cgroup_usage_ns(subject->target->cgroup) : 0;

	if (usage_ns > subject->usage_seen_ns) {
		subject->missed_ns += usage_ns - subject->usage_seen_ns;
		closed_totals_mark_partial(subject->closed_totals,
		                           "the cgroup was running before the watch reached it");
	}
}

static int start(struct subject *subject)
{
	int r = make_target(subject);

	if (r == 0)
		r = attach(attach_args_of(subject), &subject->counters);
	if (r != 0)
		return r;
	if (!(subject->baseline = counters_snapshot(subject->counters)))
		return pc_fail_no_memory();
	counters_forget_history(subject->counters);
	if (subject->state == SUBJECT_REFUSED)
		closed_totals_mark_partial(subject->closed_totals,
		                           "for a time, pcd had no room to count it");
	note_late_start(subject);
	return 0;
}

static bool has_more(const struct pc_cpuset *cpus, const struct pc_cpuset *than)
{
	for (size_t i = 0; i < PC_LENGTH(cpus->words); i++)
		if (cpus->words[i] & ~than->words[i])
			return true;
	return false;
}

static int follow_cpuset(struct subject *subject, bool is_prompt)
{
	struct target *target = subject->target;
	struct attach_args args = attach_args_of(subject);
	struct pc_cpuset allowed;

	/* A cgroup that has just gone has no cpuset, which would read as that of its parent. */
	if (subject->cpu >= 0 || cgroup_allowed_cpus(target->cgroup, subject->path, &allowed) < 0 ||
	    memcmp(&allowed, &target->cpus, sizeof(allowed)) == 0 || !cgroup_exists(target->cgroup))
		return 0;

	bool grows = has_more(&allowed, &target->cpus);
	uint64_t usage_ns = cgroup_usage_ns(target->cgroup);
	int r = fold(subject);
	if (r == 0)
		r = pc_cpuset_online(&target->online);
	if (r == 0) {
		target->cpus = allowed;
		r = attach_cpus_again(&args, subject->counters, &subject->baseline);
	}
	if (r < 0)
		subject->usage_seen_ns = usage_ns;
	else if (grows && (!is_prompt || cgroup_is_populated(target->cgroup)))
		closed_totals_mark_partial(subject->closed_totals,
		                           "its cpuset grew while it ran, and the first moments on "
		                           "the new CPUs may be missing");
	return r;
}

/* The configuration may have changed. A cgroup that has just gone is no job's, but was. */
static void renew_job(struct subject *subject)
{
	struct job job = job_of_cgroup(subject->path);

	if (strcmp(job.id, subject->job.id) != 0 &&
	    (*job.id || (subject->target && cgroup_exists(subject->target->cgroup)))) {
		subject->job = job;
		subject->owner = PC_NO_OWNER;
	}
}

int subject_review(struct subject *subject, bool is_prompt)
{
	if (subject->state == SUBJECT_FINISHED)
		return 0;

	renew_job(subject);
	subject_owner(subject);
	int r = subject->counters ? follow_cpuset(subject, is_prompt) : start(subject);
	subject->state = r < 0 ? SUBJECT_REFUSED : SUBJECT_COUNTING;
	if (r < 0)
		close_counters(subject);
	return r;
}

static void note_folder_owner(struct subject *subject)
{
	struct stat folder;

	if (*subject->job.id || !subject->target || fstat(subject->target->cgroup, &folder) < 0)
		return;
	bool is_same =
		subject->totals_owner == PC_NO_OWNER || subject->totals_owner == folder.st_uid;
	subject->totals_owner = is_same ? folder.st_uid : 0;
}

void subject_finish(struct subject *subject)
{
	subject_owner(subject);
	note_folder_owner(subject);
	if (!subject->counters || fold(subject) < 0)
		closed_totals_mark_partial(subject->closed_totals,
		                           subject->state == SUBJECT_REFUSED
		                                   ? "pcd had no room to count the cgroup"
		                                   : REASON_GONE_UNSEEN);
	close_counters(subject);
	subject->state = SUBJECT_FINISHED;
	subject->finished_ns = pc_now_ns();
	subject->usage_seen_ns = 0;
}

static void begin_again(struct subject *subject)
{
	struct closed_totals *closed_totals = subject->closed_totals;

	fold(subject);
	free(PC_MOVE(closed_totals->partial_reason));
	closed_totals->present = 0;
	memset(closed_totals->accums, 0,
	       subject->evlist->open_list.n_events * sizeof(*closed_totals->accums));
	subject->elapsed_ns = subject->missed_ns = subject->usage_seen_ns = 0;
	if (subject->counters)
		note_late_start(subject);
}

uid_t subject_owner(struct subject *subject)
{
	uid_t named = *subject->job.id && subject->state != SUBJECT_FINISHED
	                      ? job_owner(subject->job.id)
	                      : PC_NO_OWNER;

	if (named == PC_NO_OWNER)
		return subject->owner;
	/* A job's id can come round again, and the new owner must not see the old totals. */
	if (subject->totals_owner != PC_NO_OWNER && subject->totals_owner != named)
		begin_again(subject);
	return subject->owner = subject->totals_owner = named;
}

void subject_note_unwatched_time(struct subject *subject)
{
	if (subject->state == SUBJECT_FINISHED && *subject->job.id &&
	    job_owner(subject->job.id) != PC_NO_OWNER)
		closed_totals_mark_partial(
			subject->closed_totals,
			"for a time pcd was not watching, and the job may have run");
}
