/* Finding the records of finished jobs that the caller may read. */
#pragma once

#include "libclient/results/result.h"
#include "proto/text.h"

struct job_search {
	char *const *folders; /* up to a NULL; if there are none, pcd is asked for its own */
	const char *id;       /* empty for every job */
	bool skips_damaged;   /* with a warning; or else such a record is a failure */
};

struct job_records {
	struct pc_results found; /* in the order of their starts, and each only once */
	struct phrase why_none;  /* for the user, if there are none */
};

/* If no record has the very id, that of a step or a cgroup stands for its job: 7.batch, job_7. */
int job_records_load(const struct job_search *wanted, struct pc_arena *arena,
                     struct job_records *ret);

void job_records_sort(struct pc_results records);

/* Whether each of them is what one node has counted of a job that has ended. */
bool job_records_are_all(struct pc_results results);
