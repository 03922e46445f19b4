/* What batch schedulers and MPI launchers tell a process through its environment. */
#pragma once

#include <sys/types.h>

#include "proto/text.h"

/* Empty outside a job. */
const char *pc_own_job(void);

/* -1 if it has none. Slurm gives a batch script the rank 0. */
int32_t pc_own_rank(void);

/* The same, but -1 for a batch script, which is not one of the ranks that it launches. */
int32_t pc_launched_rank(void);

/* How many ranks were launched with this one, itself included. 0 if that is unknown. */
int32_t pc_launch_size(void);

/* About how many of those are on this node. 0 if that is unknown. */
int32_t pc_local_ranks(void);

/* As pc_launched_rank(), for another process, as of its last exec. -1 once it has exited. */
int32_t pc_rank_of_process(pid_t pid);

/* Likewise for pc_own_job(). */
struct phrase pc_job_of_process(pid_t pid);
