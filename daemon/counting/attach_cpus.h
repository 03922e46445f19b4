/* The half of attach() for CPUs and cgroups, whose groups come from the pool. */
#pragma once

#include "daemon/counting/attach_args.h"

/* A CPU that is offline gets its groups too, with no descriptors yet. */
int attach_cpus(const struct attach_args *args, struct counters *counters);

/*
 * Follows a change in the target's CPUs, and replaces the latest snapshot with one that fits. The
 * CPUs that stay miss nothing. After a failure, the counters are good only for freeing.
 */
int attach_cpus_again(const struct attach_args *args, struct counters *counters,
                      struct snapshot **latest);

/* A CPU's events stop for good when it goes offline. These close them, and open new ones. */
void counters_retire_cpu(struct counters *counters, int cpu);
int counters_revive_cpu(struct counters *counters, int cpu);

/* Opens an event on the target, and closes it again. */
int attach_cpus_try(const struct client *client, const struct target *target);
