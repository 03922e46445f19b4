/*
 * The watch targets that belong to batch jobs: whose they are, and of which run. The steps of one
 * run add up, even if the cgroup is made again between them. When root begins another run, the
 * totals so far move to a superseded watch target, which only a request for that run reaches.
 *
 * A job's own cgroup is also sampled every second, for its peak memory and its share of the energy.
 */
#pragma once

#include "daemon/watches/watch_target.h"

int watch_jobs_open(void);
void watch_jobs_close(void);

/* When its run began. For one that no Prolog has named, that is when it was found. */
uint64_t watch_jobs_run_of(const struct watch_target *watched);

/* For when the patterns of jobs may have changed. */
void watch_jobs_identify(struct watch_target *watched);

/* Reads its job's owner and run. If root has named a new owner, the totals are thrown away. */
void watch_jobs_refresh(struct watch_target *watched);

/* The same for all of one job's. Returns the first, as watch_table_of_job() does. */
struct watch_target *watch_jobs_refresh_all(const char *id);

/* For one that is counting: takes it out of any other queue, and samples it from now on. */
void watch_jobs_follow(struct watch_target *watched);

/* For one that is counting: reads its usage, and folds it if it has emptied or filled. */
void watch_jobs_sample(struct watch_target *watched);

/* Brings its share of the energy up to the last reading of its usage. */
void watch_jobs_add_energy(struct watch_target *watched);
