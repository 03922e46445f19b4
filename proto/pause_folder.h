/*
 * The pauses of the watches, kept for a daemon that restarts. The daemon can write no file, so
 * "pcctl watches pause" leaves one in the folder pauses/ beside the socket. It is named for the
 * job, and holds the stamp of the job's run. Only a folder of root's is believed.
 */
#pragma once

#include "proto/job_folder.h"

/* From the job's file in job_folder.h, or 0. A Prolog that is repeated does not change it. */
uint64_t pc_pause_stamp_of_run(const char *socket_path, const char *job);

/* An empty job stands for a pause with no job. It also removes the files of runs that are over. */
int pc_pause_save(const char *socket_path, const char *job);

bool pc_pause_is_saved(const char *socket_path, const char *job);

/* An empty job stands for all pauses. */
int pc_pause_forget(const char *socket_path, const char *job);

struct pc_saved_pause {
	const char *job;
	uint64_t stamp, age_ns;
};

/* Visits those whose run is not known to be over. */
void pc_pauses_visit(const char *socket_path, void (*visit)(const struct pc_saved_pause *pause));
