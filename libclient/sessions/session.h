/* The parts of a pc_session that are private to the library and pcctl. */
#pragma once

#include "libclient/sessions/reading.h"

enum {
	/* A flag for a child that starts its own session, which its parent will read. */
	PC_SESSION_FOR_PARENT = 1 << 16,
	PC_SESSION_COLLECTOR = 1 << 17,
};

struct pc_session {
	struct pc_channel channel;
	Pcd__Reply *reply; /* describes the session as it was when started or found */
	pid_t stopped_by;  /* the process in which freeing the handle stops the session, or 0 */
	bool has_interval; /* an interval reading has been taken */
};

PC_DEFINE_AUTO(struct pc_session *, pc_session_free)

/* A program built against a later header may pass more options, so long as it uses none of them. */
int pc_check_size(const void *options, size_t size, size_t known_size, const char *type);

/* metrics may be NULL. */
int pc_session_start_with_metrics(const struct pc_session_options *options, const char *metrics,
                                  struct pc_session **ret);

/* The requests themselves, for callers that keep no handle. fds may be NULL. */
int pc_request_start(struct pc_channel *channel, const struct pc_session_options *options,
                     const char *metrics, Pcd__StartRequest__Role role, Pcd__Reply **ret,
                     struct pc_fds *fds);
int pc_request_read(struct pc_channel *channel, uint64_t id, Pcd__ReadRequest read,
                    Pcd__Reply **ret);

/* A read that does nothing else but this. */
Pcd__ReadRequest pc_read_then(Pcd__ReadRequest__Then then);

/* Sends any kind of read. The request's selector is filled in here. */
int pc_session_request(struct pc_session *session, Pcd__ReadRequest read, struct pc_reading **ret);

/* What a NULL list of events means: PC_EVENTS, or else "" for the daemon's default. */
const char *pc_default_events(void);
