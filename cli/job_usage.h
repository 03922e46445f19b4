/* When a job ran, and what it held and used, from the kernel's account of each of its cgroups. */
#pragma once

#include "libclient/requests/watches.h"

struct job_targets PC_LIST(const struct pc_watch_target *);

/* The job has its missed_ns. until_ns is the date by which it had ended, or 0. */
void job_set_times_and_usage(struct pc_result *job, struct job_targets cgroups, uint64_t until_ns,
                             bool is_for_monitor);
