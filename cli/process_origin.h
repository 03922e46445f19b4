/* What /proc says of processes that are counted. It is gone once they exit, so it is asked early.
 */
#pragma once

#include "libclient/results/result.h"
#include "proto/text.h"

struct process_origin {
	struct phrase name, job; /* or empty */
	int32_t rank;
};

struct process_origin process_origin_of(pid_t pid);

/* Gives the result the job and the rank, unless its regions have said them. */
void process_origin_apply(const struct process_origin *origin, struct pc_result *result);

/* The ranks among some processes and their descendants. Start from zero. */
struct rank_finder {
	struct pc_arena arena;
	struct pc_map *ranks; /* by pid */
	uint64_t next_look_ns;
};

/* Does nothing before next_look_ns, which it sets so that looking takes about 1% of a CPU. */
void rank_finder_look(struct rank_finder *finder, const pid_t *roots, size_t n_roots);

/* Gives each of the result's threads the rank of its process, if that was seen in time. */
void rank_finder_apply(struct rank_finder *finder, struct pc_result *result);
