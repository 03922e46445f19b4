/*
 * A session is one user's events on one target, read as a difference from its own baseline.
 *
 * When the target has gone, the session has ended, but it stays readable for the retention time.
 * Its counters stay open, since a process's children may run on; while they do, the end moves.
 */
#pragma once

#include <uthash.h>

#include "daemon/sessions/quota.h"
#include "daemon/sessions/selection.h"

/* As StartRequest.Role in pcd.proto describes them. */
enum session_role {
	SESSION_PLAIN,
	SESSION_COLLECTOR,
	SESSION_INTERNAL,
	SESSION_REGIONS,
};

struct session {
	uint64_t id;
	uid_t uid;
	struct client client; /* who started it, with the rights that they had then */
	char name[PC_SESSION_NAME_MAX + 1];
	struct charge charge;
	enum session_role role;

	/* For SESSION_REGIONS. */
	int table; /* a memfd, which the daemon never looks into */
	uint64_t collector_id;
	uint64_t n_lost_tables; /* of a collector: those that it should have had */

	struct target *target;
	struct selection *selection;
	struct counters *counters;
	struct snapshot *baseline;

	struct departure *target_departure;
	struct departure *owner_departure;
	uint64_t started_ns;
	uint64_t ended_ns; /* 0 while the target lives */
	uint64_t activity_at_end;
	struct event *expiry;

	UT_hash_handle hh;
};

struct session_request {
	const struct client *client;
	const char *events;
	const char *metrics;
	const char *name;
	pid_t owner; /* the session is dropped when this process exits; 0 for never */
	bool on_exec;
	enum session_role role;
};

/* Takes the target, whatever the outcome. The session belongs to the table of all sessions. */
int session_start(const struct session_request *request, struct target *target,
                  struct session **ret);

void session_drop(struct session *session);
void sessions_drop_all(void);

/* In the order of their ids. */
struct session *sessions_first(void);
struct session *session_next(const struct session *session);
struct session *session_by_id(uint64_t id);
struct session *session_by_name(uid_t uid, const char *name);

/* For the caller to free. NULL without memory. */
struct snapshot *session_snapshot(struct session *session);

/* Takes the snapshot, which must be the latest. */
void session_reset(struct session *session, struct snapshot *baseline);

/* The part of the time from from_ns to to_ns in which the target lived. */
uint64_t session_elapsed_ns(const struct session *session, uint64_t from_ns, uint64_t to_ns);
uint64_t session_expires_in_ns(const struct session *session);
