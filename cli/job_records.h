/* Finding the records of finished jobs that the caller may read. */
#pragma once

#include "libclient/results/result.h"

struct job_runs PC_LIST(struct pc_results);

/*
 * Reads those in the folders, of which there may be none before the NULL: pcd is then asked for its
 * own. An empty id stands for every job. They come in the order of their starts. A damaged record
 * is left out with a warning if skips_damaged, and otherwise fails.
 */
int job_records_load(char *const *folders, const char *id, bool skips_damaged,
                     struct pc_arena *arena, struct pc_results *ret);

/* Whether each of them is what one node has counted of a job that has ended. */
bool job_records_are_all(struct pc_results results);

/* The records of each run of each job, in the order of the runs' starts. */
struct job_runs job_records_group(struct pc_arena *arena, struct pc_results records);
