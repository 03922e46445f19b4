/* Batch jobs: which cgroup is whose job. proto/job_folder.h says where owners come from. */
#pragma once

#include "daemon/counting/target.h"
#include "daemon/opener/request.h"
#include "proto/job_folder.h"

struct job {
	char id[PC_JOB_ID_MAX + 1]; /* empty for none */
	bool awaits_id;             /* its folder is named by a SLUID that no job has begun with */
	size_t path_length;         /* of its own cgroup, within the path that it was found by */
};

/* The path must last. */
void jobs_set_socket_path(const char *path);

/* The job whose cgroup this is, or lies beneath. */
struct job job_of_cgroup(const char *path);

/* PC_NO_OWNER if root has not said. */
uid_t job_owner(const char *id);

/* False, with *ret left alone, if the job has not begun, or has ended. */
bool job_current_run(const char *id, struct pc_job_run *ret);

/* One of the job's cgroups, for the caller to free, or NULL. other_than is a path, or NULL. */
char *job_find_cgroup(const char *id, const char *other_than);

/* Checks an id or a SLUID from a client. An empty one means the job that the client runs in. */
int job_resolve(const struct client *client, const char *id, struct job *ret);

/* Whether the client may see the job of this owner. The failure says why not. */
int job_check_access(const struct client *client, const char *id, uid_t owner);

/* Gives -ESRCH if the job has no cgroup, and refuses one that has several. */
int job_make_target(const struct client *client, const char *id, struct target **ret);

/* What the client may do beyond its usual grants, because the target is part of its own job. */
uint32_t job_grants(const struct client *client, const struct target *target);

/* The file that says so, or -1 if it is not. */
int job_open_record_of(const struct client *client, const struct target *target);
