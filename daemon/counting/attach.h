/* Opening a plan's events on a target. */
#pragma once

#include "daemon/counting/attachment.h"

/* Whether the client may count the target at all. Opens nothing. */
int attach_authorise(const struct client *client, const struct target *target);

/* Refuses a group that could never run. What the daemon itself holds has no say: that can wait. */
int attach_check_room(const struct encoding *events, size_t count, enum target_kind kind);

/* The target must have been authorised, and each group checked and tried for this client. */
int attach(struct attachment attachment, struct counters **ret);
