/*
 * When the target has gone, the session has ended, but it stays readable for the retention time.
 * A process's children may run on, and while they do, the end moves. Once nothing is left to count,
 * the counters are closed, and the session costs only memory.
 */
#pragma once

#include "daemon/sessions/session.h"

/*
 * Follows its target and owner, and puts it in the table, with a new id unless it has one. On
 * success, the caller's reference becomes the table's.
 */
int session_admit(struct session *session);

/* If an ended process's children have run since the last call, the session ends now instead. */
void session_extend_for_orphans(struct session *session, const struct snapshot *now);

/* Whether its processes have exited, and some that they started are known to live on. */
bool session_has_orphans(const struct session *session);

/* Ends it, and keeps what it has counted so far. This fails only without memory. */
int session_close(struct session *session);

/*
 * A read yields, and so locks its session. No other read then resets or stops it, and its baseline
 * stays. It can still end, be closed or be dropped. But neither it nor the counters that it has now
 * are freed until it is unlocked. Locking yields too.
 */
int session_lock(struct session *session);
void session_unlock(struct session *session);
