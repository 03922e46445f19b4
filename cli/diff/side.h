/* One of the two things that "pcctl diff" compares. */
#pragma once

#include "cli/options.h"
#include "libclient/results/result.h"

struct side {
	const char *letter, *path;
	const char *host, *label, *command; /* each may be empty */
	size_t n_reports;                   /* or profiles, without those that were lost */
	int64_t runs;                       /* that each report is the mean of, or 1 */
	struct pc_texts warnings;

	struct pc_result *result;   /* NULL for a profile */
	struct pc_results reports;  /* that it is made of, as they were read */
	struct pc_call_graph graph; /* its event is empty if it has no profile */
	bool was_throttled;
};

/* path is a result, a profile, or a folder of either. With is_flat, regions are summed by name. */
int side_load(struct side *side, const char *letter, char *path, const struct options *options,
              struct pc_arena *arena);

/* The first report whose command died of a signal, or else exited with a failure. Or NULL. */
const struct pc_result *side_failed_report(const struct side *side);
