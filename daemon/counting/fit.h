/* Whether a group could get its counters, asked before it is opened. */
#pragma once

#include "daemon/opener/request.h"

/* Refuses a group that could never run on CPUs, or else on a task in this cgroup. */
int group_check_fit(const struct encoding *events, size_t count, bool on_cpus, const char *cgroup);

/* Whether a task's group would still fit if monitoring took all of its budget. */
bool group_fits_beside_budget(const struct encoding *events, size_t count);
