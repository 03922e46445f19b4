/* Opening a plan's events on a target. */
#pragma once

#include "daemon/counting/attachment.h"

/* Whether the client may count the target at all. Opens nothing. */
int attach_authorise(const struct client *client, const struct target *target);

/* Refuses a plan with a group that could never run. It may set *ret_cgroup, where a task runs. */
int attach_check_room(const struct plan *plan, const struct target *target, char **ret_cgroup);

/* The target must have been authorised, and each event tried for this client. */
int attach(struct attachment attachment, struct counters **ret);
