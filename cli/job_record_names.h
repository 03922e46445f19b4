/*
 * Where the records of finished jobs are, and what they are called. A record is
 * JOB@HOST@START.json. If its owner may see only a part of it, that part has the same name in the
 * subfolder "redacted".
 */
#pragma once

#include "libclient/support/arena.h"
#include "proto/job_folder.h"
#include "proto/text.h"

#define REDACTED_FOLDER "redacted"

struct record_name {
	char job[PC_JOB_ID_MAX + 1], host[65];
	int64_t started_ms;
};

/* That of a run on this machine. */
struct record_name record_name_here(const char *job, int64_t started_ms);
bool record_name_is_of_here(const struct record_name *name);

struct phrase record_name_text(const struct record_name *name);
bool record_name_parse(const char *text, struct record_name *ret);

/* What the value of the key "records" stands for. It is empty if no records are kept. */
const char *job_records_folder(struct pc_arena *arena, const char *setting);

/*
 * The path itself, unless that is a record which is closed to the caller. It is then the caller's
 * redacted copy, or NULL.
 */
const char *record_path_for_caller(struct pc_arena *arena, const char *path);

/* Slurm calls the steps of job 7 "7.batch" and "7.0", and its cgroup "job_7". This gives "7". */
const char *job_plain_id(struct pc_arena *arena, const char *id);
