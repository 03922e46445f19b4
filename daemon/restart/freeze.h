/* A session's counters as the saved state has them, with their descriptors named by id. */
#pragma once

#include "daemon/restart/totals.h"
#include "daemon/sessions/session.h"

Saved__Counters *counters_freeze(struct obstack *arena, const struct session *session);

/* Whether they are of this plan, and every descriptor has come through. */
bool counters_can_thaw(const Saved__Counters *saved, const struct session *session);

/* Gives the session its counters and its baseline. *ret_was_rotating: some group had been paused.
 */
int counters_thaw(struct obstack *arena, const Saved__Counters *saved, struct session *session,
                  bool *ret_was_rotating);
