/* The parts of a pc_session that are private to the library and pcctl. */
#pragma once

#include "libclient/reading.h"

enum {
	/* A flag for a child that starts its own session, which its parent will read. */
	PC_SESSION_FOR_PARENT = 1 << 16,
};

struct pc_session {
	struct pc_channel channel;
	Pcd__Reply *reply; /* describes the session as it was when started or found */
	pid_t stopped_by;  /* the process in which freeing the handle stops the session, or 0 */
};

PC_DEFINE_AUTO(struct pc_session *, pc_session_free)

/* Sends any kind of read. The request's selector is filled in here. */
int pc_session_request(struct pc_session *session, Pcd__ReadRequest read, struct pc_reading **ret);

/* What a NULL list of events means: PC_EVENTS, or else "" for the daemon's default. */
const char *pc_default_events(void);
