/*
 * Chooses how a cgroup is counted: by the BPF program from groups on whole CPUs (bpf_counters.h),
 * or by the kernel's cgroup events, which take a group for each cgroup on each CPU (attach_cpus.h).
 */
#pragma once

#include "daemon/counting/attach_args.h"

int attach_cgroup(const struct attach_args *args, struct counters *counters);

/* For a client that is no longer a monitor: whether it could have got these counters now. */
bool attach_cgroup_may_keep(const struct client *client, const struct counters *counters);
