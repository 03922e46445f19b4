/* Regions of several threads, processes or ranks, summed by call path. */
#pragma once

#include "libclient/results/result.h"

enum {
	PC_LISTED_TABLES_MAX = 4096, /* later processes add to the totals, and take no memory */
};

struct pc_sum_node;

struct pc_name_sums {
	struct pc_map *index;
	struct pc_name_sum_list PC_LIST(struct pc_named_count *) list;
};

/* Start from zero, but for the arena, which must be that of all that is added. */
struct pc_region_sums {
	struct pc_arena *arena;
	struct pc_map *nodes;                                              /* by path */
	struct pc_sum_nodes PC_LIST(struct pc_sum_node *) phases, regions; /* the outermost */
	struct pc_name_sums unmatched_ends, dropped;
	struct pc_name_sums skipped;   /* regions of which some calls were not measured */
	struct pc_name_sums too_short; /* calls that took little longer than measuring them */
	uint64_t n_trees[2];           /* or reports; of regions, and of phases */
	struct pc_formulas formulas;   /* every region gets these metrics */
	struct pc_result
		*origin; /* what all parts agree on of host, program, job and rank, or NULL */
	uint64_t n_tables;
	double last_end_ns; /* of a table's process, on the monotonic clock */
	bool may_overlap;   /* two of those processes */
};

/* For calls of different threads. */
void pc_calls_add(struct pc_calls *sum, const struct pc_calls *calls);

/* The sum of each event that any of the shares has. */
struct pc_counts pc_counts_sum(struct pc_arena *arena, struct pc_shares shares);

/* The share is kept, and appears among its region's shares. */
void pc_region_sums_add(struct pc_region_sums *sums, const struct pc_path *path,
                        struct pc_share *share);

/* The same for one that does not last. Unless it is listed, it only adds to the region's totals. */
void pc_region_sums_add_copy(struct pc_region_sums *sums, const struct pc_path *path,
                             const struct pc_share *share, bool is_listed);

void pc_region_sums_add_origin(struct pc_region_sums *sums, const struct pc_result *origin);

/* Adds sums of region tables from another arena, which need not last. */
void pc_region_sums_add_sums(struct pc_region_sums *sums, const struct pc_region_sums *other);

void pc_name_sums_add(struct pc_arena *arena, struct pc_name_sums *sums, const char *name,
                      int64_t count);

/* Gives the result its regions, with what was dropped from them and where they are from. */
int pc_region_sums_finish(struct pc_region_sums *sums, struct pc_result *result);

/* Adds a region table, even one that is being written. What is damaged is left out, and counted. */
void pc_region_sums_add_table(struct pc_region_sums *sums, const void *table, size_t size);

/* The same for a process that lived that long after it had made the table; -1 if that is unknown.
 */
void pc_region_sums_add_ended_table(struct pc_region_sums *sums, const void *table, size_t size,
                                    int64_t lifetime_ns);
