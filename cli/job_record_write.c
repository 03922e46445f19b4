#include "cli/job_record_write.h"

#include <grp.h>
#include <pwd.h>

#include "cli/job_record_store.h"
#include "cli/output/human.h"
#include "cli/output/output.h"
#include "libclient/results/count.h"
#include "libclient/results/job_usage.h"
#include "libclient/results/to_json.h"
#include "proto/error.h"
#include "proto/records_folder.h"

#define NO_TOTALS "no watch had the job's totals"

enum {
	PATIENCE_SECONDS = 3,
	NO_GROUP = 65534,
};

static void add_epilog_facts(struct pc_result *result, const struct ended_job *job)
{
	result->job_nodes = (int64_t)job->nodes;
	result->job_restarts = job->starts ? (int64_t)job->starts - 1 : PC_UNKNOWN;
	if (result->uid != PC_UNKNOWN || job->owner == PC_NO_OWNER)
		return;
	result->uid = job->owner;
	result->user = pc_arena_text(result->arena, human_user(job->owner).text);
}

int ended_job_fetch(const struct ended_job *job, struct pc_arena *arena, struct job_totals *ret)
{
	PC_AUTO(pc_channel_close) struct pc_channel channel = { .patience_s = PATIENCE_SECONDS };
	struct job_query query = { job->id, job->run, job->ended_ns };

	int r = job_totals_fetch(&channel, &query, arena, ret);
	if (r != 0 || !ret->result)
		return r;
	add_epilog_facts(ret->result, job);
	return pc_arena_check(arena);
}

/* The real uid stays root's, so the user can neither signal nor trace this process meanwhile. */
static bool act_as(uid_t uid)
{
	const struct passwd *user = getpwuid(uid);
	gid_t gid = user ? user->pw_gid : NO_GROUP;

	return (user ? initgroups(user->pw_name, gid) : setgroups(0, NULL)) == 0 &&
	       setegid(gid) == 0 && seteuid(uid) == 0;
}

/* *ret stays NULL if the owner may see nothing. */
static int fetch_as_owner(const struct ended_job *job, uid_t owner, struct pc_arena *arena,
                          const struct pc_result **ret)
{
	struct job_totals totals = { 0 };
	gid_t own_gid = getegid();

	int r = act_as(owner) ? ended_job_fetch(job, arena, &totals)
	                      : pc_fail(-EIO, "cannot ask pcd as the job's owner: %m");
	if (seteuid(0) < 0 || setegid(own_gid) < 0 || setgroups(0, NULL) < 0)
		return pc_fail(-EIO, "cannot act as root again: %m");
	*ret = totals.result;
	return r == -EACCES ? 0 : r;
}

static bool lacks_any(struct pc_counts seen, struct pc_counts all)
{
	for (size_t row = 0; row < all.size; row++) {
		const struct pc_count *own = pc_counts_find(seen, all.items[row].event, row);

		if (all.items[row].value.kind && !(own && own->value.kind))
			return true;
	}
	return false;
}

static bool is_redacted(const struct pc_result *view, const struct pc_result *whole)
{
	return lacks_any(view->counts, whole->counts) || lacks_any(view->usage, whole->usage);
}

static int write_json(FILE *file, const void *result)
{
	struct pc_json_writer json = { .stream = file };

	pc_result_to_json(&json, result);
	return pc_json_finish(&json);
}

static struct record_readers monitors_and(const struct job_totals *totals, uid_t owner)
{
	return (struct record_readers){ owner, totals->settings.monitor_gids.items,
		                        totals->settings.monitor_gids.size };
}

static bool is_stored(const char *folder, const struct record_name *name)
{
	return access(phrase("%s/%s", folder, record_name_text(name).text).text, F_OK) == 0;
}

static int announce(const char *folder, const struct record_name *name, const char *state)
{
	say("the record of job %s %s: %s/%s", name->job, state, folder,
	    record_name_text(name).text);
	return 0;
}

static int write_totals(const struct ended_job *job, const struct job_totals *totals,
                        const char *folder)
{
	const struct pc_result *whole = totals->result, *view = NULL;
	struct ended_job this_run = *job;
	uid_t owner = whole->uid == PC_UNKNOWN ? PC_NO_OWNER : (uid_t)whole->uid;

	this_run.run = job->run ? job->run : totals->run;
	struct record_name name = record_name_here(
		job->id, this_run.run ? (int64_t)(this_run.run / PC_NS_PER_MS) : whole->started_ms);

	/* The job's file has gone if this is a second "job end". */
	if (!job->run && is_stored(folder, &name))
		return announce(folder, &name, "was there already");

	/* With no Prolog, pcd knows no owner of this run, and would answer with an earlier one. */
	int asked = this_run.run && owner != PC_NO_OWNER && owner != 0
	                    ? fetch_as_owner(&this_run, owner, whole->arena, &view)
	                    : 0;
	bool sees_all = view && !is_redacted(view, whole);
	struct record_readers readers = monitors_and(totals, sees_all ? owner : PC_NO_OWNER);

	int r = record_store(folder, &name, &readers, write_json, whole);
	if (r == 0 && view && !sees_all)
		r = record_store(phrase("%s/" REDACTED_FOLDER, folder).text, &name,
		                 &(struct record_readers){ .owner = owner }, write_json, view);
	if (r == 0)
		r = asked;
	const char *state = this_run.run
	                            ? "is written"
	                            : "is written for monitors alone, since the job had no Prolog";
	return r < 0 ? r : announce(folder, &name, state);
}

/* Even so, it is worth knowing who ran here, and when. */
static int write_times_alone(const struct ended_job *job, const struct job_totals *totals,
                             const char *folder, struct pc_arena *arena)
{
	struct record_name name = record_name_here(job->id, (int64_t)(job->run / PC_NS_PER_MS));
	struct record_readers readers =
		monitors_and(totals, totals->settings.own_cgroups ? job->owner : PC_NO_OWNER);
	struct pc_result *result = pc_result_new_here(arena);

	if (!result)
		return pc_fail_no_memory();
	/* An earlier try may have written the totals, which have expired since. */
	if (is_stored(folder, &name))
		return announce(folder, &name, "was there already");

	result->job = result->target.job = pc_arena_text(arena, job->id);
	result->target.kind = PC_TARGET_CGROUP;
	result->target.is_known = result->has_ended = true;
	add_epilog_facts(result, job);
	result->started_ms = name.started_ms;
	result->ended_ms = (int64_t)(job->ended_ns / PC_NS_PER_MS);
	result->elapsed_ns = job->ended_ns > job->run ? (int64_t)(job->ended_ns - job->run) : 0;
	result->usage = pc_usage_new(arena, NO_TOTALS);
	PC_APPEND(arena, result->notes,
	          NO_TOTALS ": it had no cgroup here, it was not watched, or pcd was down");

	int r = pc_arena_check(arena);
	if (r == 0)
		r = record_store(folder, &name, &readers, write_json, result);
	return r < 0 ? r : announce(folder, &name, "is written, with only its owner and times");
}

int job_record_write(const struct ended_job *job, const struct job_totals *totals,
                     struct pc_arena *arena)
{
	const char *folder = job_records_folder(arena, totals->settings.job_records);

	int r = pc_records_folder_check(pc_socket_path(), totals->settings.job_records);
	if (r == 0)
		r = pc_arena_check(arena);
	if (r < 0)
		return r;
	if (*folder && totals->result)
		return write_totals(job, totals, folder);
	if (*folder && job->run)
		return write_times_alone(job, totals, folder, arena);
	say("job %s gets no record: %s", job->id,
	    *folder ? "it had no Prolog, and " NO_TOTALS : "pcd.conf has 'records = no'");
	return 0;
}
