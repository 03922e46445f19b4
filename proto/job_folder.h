/*
 * Who owns which batch job. "pcctl job begin" writes the uid into the file jobs/ID beside the
 * daemon's socket, and the daemon reads it when it needs to know. So starting a job never waits for
 * the daemon, and one that was down misses nothing. Only files and folders of root's are believed.
 */
#pragma once

#include <sys/types.h>

#include "proto/base.h"

#define PC_NO_OWNER ((uid_t)-1)

enum {
	PC_JOB_ID_MAX = 64,
};

int pc_job_id_check(const char *id);

/* Returns a descriptor of the folder. With create, it makes one that is missing. */
int pc_job_folder_open(const char *socket_path, bool create);
