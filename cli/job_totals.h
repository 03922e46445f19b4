/* What the watches have counted of one run of a batch job, summed over its cgroups. */
#pragma once

#include "libclient/requests/watches.h"

struct job_query {
	const char *id;    /* empty for the caller's own job */
	uint64_t run;      /* 0 for the latest */
	uint64_t until_ns; /* the date by which it had ended, or 0 */
};

struct job_totals {
	struct pc_result *result; /* NULL if no watch has the job */
	uint64_t run;
	struct pc_watch_page settings; /* the last page */
};

int job_totals_fetch(struct pc_channel *channel, const struct job_query *query,
                     struct pc_arena *arena, struct job_totals *ret);

/* The failure for totals that have no result. */
int job_totals_fail_missing(const struct job_totals *totals);
