/*
 * Tells a daemon that hangs from one that is busy, so that a program loses one short wait to it.
 *
 * A request may rightly take many seconds, but the daemon answers a ping meanwhile. So a thread
 * that has waited for a moment sends one, on a connection that the whole process shares. If that
 * goes unanswered too, the daemon is silent, and every request fails at once. The ping stays where
 * it is, so its answer shows, without any waiting, that the daemon is back. A forked child inherits
 * it.
 *
 * All of these need PC_INSIDE.
 */
#pragma once

#include "pcd.pb-c.h"
#include "proto/base.h"

enum {
	PC_PING_AFTER_MS = 500,
	PC_SILENT_AFTER_MS = 3000, /* from the start of the first wait */
};

/* Sends a request with no waiting at all. Returns its socket, or a negative errno with no message.
 */
int pc_post(const Pcd__Request *request);

/* Does nothing if a ping is under way. */
void pc_liveness_ping(void);

/* Call when the daemon has answered anything. */
void pc_liveness_confirm(void);

bool pc_daemon_is_silent(void);
