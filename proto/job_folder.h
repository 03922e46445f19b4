/*
 * Who owns which batch job. "pcctl job begin" writes the uid into the file jobs/ID beside the
 * daemon's socket, and the daemon reads it when it needs to know. So starting a job never waits for
 * the daemon, and one that was down misses nothing. Only files and folders of root's are believed.
 *
 * The file's first line is the uid, and its date of modification names the run. Further lines are
 * "sluid=", "replaces=" and "first=". For a SLUID there is also the file jobs/.sluid-SLUID, which
 * holds the id, since from Slurm 26.05 the job's cgroup is named by the SLUID alone.
 */
#pragma once

#include <sys/types.h>

#include "proto/base.h"

#define PC_NO_OWNER ((uid_t)-1)

enum {
	PC_JOB_ID_MAX = 64,
	PC_SLUID_LENGTH = 14,
};

/* One run of a job. A job that is requeued has several, one after the other. */
struct pc_job_run {
	uid_t owner;
	uint64_t run;                    /* when it began, in nanoseconds since 1970 */
	uint64_t replaces;               /* the run whose file was still there then, or 0 */
	uint64_t first;                  /* the first run of a repeated Prolog, or else run */
	char sluid[PC_SLUID_LENGTH + 1]; /* or empty */
};

/* Whether it has the form of Slurm's unique id of a run, such as s8G5M22WGXB100. */
bool pc_is_sluid(const char *text);

int pc_job_id_check(const char *id);

/* Returns a descriptor of the folder. With create, it makes one that is missing. */
int pc_job_folder_open(const char *socket_path, bool create);

/* Begins a new run. A SLUID that is NULL or of another form is left out. */
int pc_job_begin(int folder, const char *id, uid_t owner, const char *sluid);

/* It is no failure if the job has not begun. */
int pc_job_end(int folder, const char *id);

/* Returns a descriptor of the job's file, or -1. */
int pc_job_open(int folder, const char *id);

/* False, with *ret left alone, unless it is a job's file and root's. Accepts -1. */
bool pc_job_read(int file, struct pc_job_run *ret);

/* False, with id left alone, unless a job has begun with this SLUID. */
bool pc_job_id_of_sluid(int folder, const char *sluid, char id[PC_JOB_ID_MAX + 1]);
