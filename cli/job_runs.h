/* Telling the runs of a requeued job apart, from the records that its nodes left. */
#pragma once

#include "libclient/results/result.h"

struct job_run {
	struct pc_results records;
	uint32_t number, of; /* its place, from 1, among those of its job */
};

struct job_runs PC_LIST(struct job_run);

/* Each run of each job, in the order of their starts. */
struct job_runs job_runs_of(struct pc_arena *arena, struct pc_results records);
