/* How evenly the threads and ranks of a region shared its work: see struct pc_balance. */
#pragma once

#include "libclient/results/result.h"

/* What "--regions" has found goes by these names. */
bool pc_region_is_mpi(const struct pc_path *path);
bool pc_region_is_mpi_start(const struct pc_path *path);
bool pc_region_is_openmp(const struct pc_path *path);

/* Whether a thread that is in it is waiting for others, or talking to them. */
bool pc_region_is_waiting(const struct pc_path *path);

/* From its regions' threads, or in a merge from their ranks. One that has neither keeps its own. */
void pc_regions_set_balance(struct pc_result *result);

/* Gives one region the balance of its shares. Where they ran in turn, their times add up too. */
void pc_region_combine_shares(const struct pc_result *result, struct pc_region *region);

/* The slowest thread's work beyond the mean. */
double pc_balance_excess_ns(const struct pc_balance *balance);

/* Adds more work of the same threads. The slowest of each part delays the run in turn. */
void pc_balance_add_work(struct pc_balance *sum, const struct pc_balance *part);
