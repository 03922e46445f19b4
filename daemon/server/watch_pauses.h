/*
 * The pauses that root has asked for: one for each job, and one with no job. The counters are free
 * while any of them is in force.
 *
 * A job's pause ends when its Epilog removes its file. If no Epilog runs, it must end with the
 * job's cgroup. But Slurm may also remove that between two steps. So while the file is there, the
 * pause only lapses with the cgroup, and is in force again if that comes back.
 */
#pragma once

#include "daemon/sessions/job.h"

struct watch_pause {
	char job[PC_JOB_ID_MAX + 1]; /* empty for none */
	bool is_in_force;
	uint64_t asked_ns;
	uint64_t stamp; /* see pc_pause_stamp_of_run() */
	bool had_cgroup;
	struct attrib_watch *file_watch;
	struct watch_pause *next;
};

/* Takes up those that were saved. Call it before any counter is opened or restored. */
int watch_pauses_start(void);

/* Leaves the groups as they are, for the next daemon. */
void watch_pauses_stop(void);

int watch_pauses_add(const char *job);

/* An empty job stands for all. */
void watch_pauses_remove(const char *job);

const struct watch_pause *watch_pauses_first(void);
