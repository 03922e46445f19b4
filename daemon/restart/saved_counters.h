/* A session's counters as the saved state has them, with their descriptors named by id. */
#pragma once

#include "daemon/restart/saved_totals.h"
#include "daemon/sessions/session.h"

Saved__Counters *counters_save(struct obstack *arena, const struct session *session);

/* Whether they are of this open list, and every descriptor has come through. */
bool counters_can_restore(const Saved__Counters *saved, const struct session *session);

/* Gives the session its counters and its baseline. *ret_was_rotating: some group had been paused.
 */
int counters_restore(struct obstack *arena, const Saved__Counters *saved, struct session *session,
                     bool *ret_was_rotating);
