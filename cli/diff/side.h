/* One of the two things that "pcctl diff" compares. */
#pragma once

#include "libclient/results/result.h"

struct side {
	const char *letter, *path;
	struct pc_result *result;   /* NULL for a profile */
	struct pc_results reports;  /* those of a merge, or else the result as it was read */
	int64_t runs;               /* that each of those is the mean of, or 1 */
	struct pc_call_graph graph; /* its event is empty if it has no profile */
	bool was_throttled;
};

/* path is a result, a profile, or a folder of either. */
int side_load(struct side *side, const char *letter, char *path, struct pc_arena *arena);

/* The first report whose command died of a signal, or else exited with a failure. Or NULL. */
const struct pc_result *side_failed_report(const struct side *side);

/* The command line, or else the program's name. It may be empty. */
const char *side_command(const struct side *side);
