/* The processes that a target had started before it was attached, and that inherit nothing from it.
 */
#pragma once

#include "daemon/counting/procfs.h"
#include "daemon/counting/target.h"

/* Its children that it does not include. The client's own process does not count, nor its subshell.
 */
size_t descendants_count_children(const struct target *target, pid_t client);

/* Appends them all to the target, parents first. */
int descendants_add_all(struct target *target, pid_t client);

/* Appends those of these processes that the target lacks, and that have not gone. */
int descendants_add(struct target *target, pid_t client, const struct pid_list *processes);
