/* Opening a list of events on a target. */
#pragma once

#include "daemon/counting/attach_args.h"

/* Whether the client may count the target at all. Opens nothing. */
int attach_authorise(const struct client *client, const struct target *target);
int attach_authorise_task(const struct client *client, const struct target *target,
                          const struct target_task *task);

/* Refuses a group that could never run. What the daemon itself holds has no say: that can wait. */
int attach_check_room(const struct encoding *events, size_t count, enum target_kind kind);

/* The target must have been authorised, and each group checked and tried for this client. */
int attach(struct attach_args args, struct counters **ret);
