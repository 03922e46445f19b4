#include "daemon/sessions/job.h"

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "daemon/counting/cgroup.h"
#include "daemon/counting/cgroup_pattern.h"
#include "daemon/counting/procfs.h"
#include "daemon/sessions/config.h"
#include "proto/error.h"
#include "proto/text.h"

static const char *socket_path = "@";

void jobs_set_socket_path(const char *path)
{
	socket_path = path;
}

/* Leaves the id alone unless the name is the SLUID of a job that has begun. */
static bool id_of_sluid(const char *name, char id[PC_JOB_ID_MAX + 1])
{
	PC_AUTO(close) int folder = pc_is_sluid(name) ? pc_job_folder_open(socket_path, false) : -1;

	return folder >= 0 && pc_job_id_of_sluid(folder, name, id);
}

struct job job_of_cgroup(const char *path)
{
	struct job job = { 0 };
	char full[2 * PATH_MAX];
	struct stat folder;
	const char *root;

	job.path_length =
		cgroup_patterns_find_job(config.job_cgroups, path, job.id, sizeof(job.id));
	if (!job.path_length || pc_job_id_check(job.id) < 0 || cgroup_root(&root) < 0)
		return (struct job){ 0 };

	/* Slurm keeps processes of its own in a folder of this name, beside those of jobs. */
	snprintf(full, sizeof(full), "%s%.*s", root, (int)job.path_length, path);
	const char *name = strrchr(full, '/') + 1;
	if (strcmp(name, "system") == 0)
		return (struct job){ 0 };
	job.awaits_id = pc_is_sluid(name) && !id_of_sluid(name, job.id);

	/* Where a pattern reaches into a delegated tree, a user could name a cgroup like any job.
	 */
	return stat(dirname(full), &folder) == 0 && folder.st_uid == 0 ? job : (struct job){ 0 };
}

static int open_record(const char *id)
{
	PC_AUTO(close) int folder = pc_job_folder_open(socket_path, false);

	return folder < 0 ? -1 : pc_job_open(folder, id);
}

static uid_t read_owner(int record)
{
	struct pc_job_run run;

	return pc_job_read(record, &run) ? run.owner : PC_NO_OWNER;
}

uid_t job_owner(const char *id)
{
	PC_AUTO(close) int record = open_record(id);

	return read_owner(record);
}

bool job_current_run(const char *id, struct pc_job_run *ret)
{
	PC_AUTO(close) int record = open_record(id);

	return pc_job_read(record, ret);
}

int job_resolve(const struct client *client, const char *id, struct job *ret)
{
	if (*id) {
		*ret = (struct job){ 0 };
		snprintf(ret->id, sizeof(ret->id), "%s", id);
		id_of_sluid(id, ret->id);
		return pc_job_id_check(id);
	}

	PC_AUTO(free) char *path = procfs_cgroup(client->pid);
	if (!path)
		return pc_fail_no_memory();
	*ret = job_of_cgroup(path);
	return *ret->id ? 0
	                : pc_fail(-ESRCH, "you are not inside a batch job; give its id, as in "
	                                  "--job 1234");
}

int job_check_access(const struct client *client, const char *id, uid_t owner)
{
	if (client->grants & GRANT_MONITOR)
		return 0;
	if (!(client->grants & GRANT_OWN_CGROUPS))
		return pc_fail(-EACCES,
		               "jobs are for root and monitors here; ask the administrator "
		               "to set 'own_cgroups = yes' in pcd.conf");
	if (owner == PC_NO_OWNER)
		return pc_fail(-EACCES,
		               "job %s has ended, or pcd was not told who owns it; ask the "
		               "administrator to run "
		               "'pcctl job begin' in the Prolog",
		               id);
	return owner == client->uid
	               ? 0
	               : pc_fail(-EACCES, "job %s belongs to another user; give one of yours", id);
}

struct search {
	const char *id;
	const char *other_than; /* a path, or NULL */
};

static bool is_wanted(const char *path, void *data)
{
	const struct search *search = data;
	struct job job = job_of_cgroup(path);

	return job.path_length == strlen(path) && strcmp(job.id, search->id) == 0 &&
	       (!search->other_than || strcmp(path, search->other_than) != 0);
}

char *job_find_cgroup(const char *id, const char *other_than)
{
	struct search search = { id, other_than };
	struct pc_job_run run;

	char *path = cgroup_patterns_locate_job(config.job_cgroups, id, is_wanted, &search);
	if (path || !job_current_run(id, &run) || !*run.sluid)
		return path;
	return cgroup_patterns_locate_job(config.job_cgroups, run.sluid, is_wanted, &search);
}

/* A session has one cgroup, and that would pass for the whole job. */
static int check_is_only_cgroup(const char *id, const char *path)
{
	PC_AUTO(free) char *other = job_find_cgroup(id, path);

	if (!other)
		return 0;
	return pc_fail(-EOPNOTSUPP,
	               "job %s has several cgroups here, such as '%s' and '%s'; count one with -G, "
	               "or get their sum with 'pcctl read --job %s'",
	               id, pc_quote(path).text, pc_quote(other).text, id);
}

int job_make_target(const struct client *client, const char *id, struct target **ret)
{
	PC_AUTO(target_free) struct target *target = NULL;
	struct job job;

	int r = job_resolve(client, id, &job);
	if (r < 0)
		return r;
	PC_AUTO(free) char *path = job_find_cgroup(job.id, NULL);
	if (!path)
		return pc_fail(-ESRCH,
		               "job %s has no cgroup on this node; if it has ended, try "
		               "'pcctl read --job %s'",
		               job.id, job.id);

	r = job_check_access(client, job.id, job_owner(job.id));
	if (r == 0)
		r = check_is_only_cgroup(job.id, path);
	if (r == 0)
		r = target_new_cgroup(path, &target);
	if (r != 0)
		return r;
	if (!(target->job = strdup(job.id)))
		return pc_fail_no_memory();
	*ret = PC_MOVE(target);
	return 0;
}

int job_open_record_of(const struct client *client, const struct target *target)
{
	if (target->kind != TARGET_CGROUP)
		return -1;

	struct job job = job_of_cgroup(target->cgroup_path);
	PC_AUTO(close) int record = *job.id ? open_record(job.id) : -1;
	return read_owner(record) == client->uid ? pc_move_fd(&record) : -1;
}

uint32_t job_grants(const struct client *client, const struct target *target)
{
	PC_AUTO(close) int record = job_open_record_of(client, target);

	return record >= 0 ? GRANT_OWNS_JOB : 0;
}
