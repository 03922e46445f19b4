/* Starting a session: from a request to open counters. */
#pragma once

#include "daemon/sessions/evlist_metrics.h"
#include "daemon/sessions/session.h"

struct session_request {
	const struct client *client;
	struct group_set groups;    /* copied before anything yields */
	uint64_t config_generation; /* see admission.h */
	const char *events;
	struct metric_request metrics;
	bool adds_terms; /* as in struct evlist_request */
	const char *name;
	uint64_t token;
	uint64_t collector_id; /* for SESSION_REGIONS, or 0 */
	pid_t owner;           /* the session is dropped when this process exits; 0 for never */
	bool on_exec;
	bool takes_tree;
	bool is_per_thread, has_long_turns;
	enum session_role role;
};

/* Takes the target, whatever the outcome. The session belongs to the table of all sessions. */
int session_start(const struct session_request *request, struct target *target,
                  struct session **ret);

/* Its steps, which a restart takes too. Even after a failure, *ret has a reference. */
int session_new(const struct session_request *request, struct target *target, struct session **ret);
int session_parse_events(struct session *session, const struct session_request *request);
int session_attach(struct session *session, bool on_exec, bool takes_tree);
int session_take_baseline(struct session *session);
