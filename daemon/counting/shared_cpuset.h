/* A set of CPUs takes a kilobyte, and thousands of cgroups have the same few. So each is kept once.
 */
#pragma once

#include "proto/cpuset.h"

/* Gives the kept set that equals this one. NULL without memory. */
const struct pc_cpuset *shared_cpuset_hold(const struct pc_cpuset *cpus);

/* Accepts NULL. */
void shared_cpuset_release(const struct pc_cpuset *kept);
