/* Starting, finding and listing sessions. */
#pragma once

#include "libclient/requests/channel.h"
#include "libclient/requests/events.h"

enum {
	/* A flag for a child that starts its own session, which its parent will read. */
	PC_SESSION_FOR_PARENT = 1 << 16,
};

/* As StartRequest.Role in pcd.proto. */
enum pc_session_role {
	PC_ROLE_PLAIN,
	PC_ROLE_COLLECTOR,
	PC_ROLE_INTERNAL,
	PC_ROLE_REGIONS,
};

struct pc_session_info {
	uint64_t id;
	const char *name, *events;
	uid_t uid;
	struct pc_target_info target;
	enum pc_session_role role;
	bool is_collected; /* a collector will report its regions */
	bool has_ended;
	uint64_t elapsed_ns, expires_in_ns;
	struct pc_texts notes;
	struct pc_formulas formulas;
	struct pc_event_rows rows; /* these two only as it starts */
	uint64_t reset_in_ns;
};

struct pc_session_infos PC_LIST(struct pc_session_info);

struct pc_start {
	struct pc_session_options options;
	bool has_usual_metrics; /* as Formulas.usual in pcd.proto */
	enum pc_session_role role;
	enum pc_breakdown breakdown; /* in which it will be read */
	bool has_long_turns;         /* as in pcd.proto */
	bool must_be_heard; /* even a silent daemon is sent it, and so later knows what it has
	                       missed */
};

/* What a NULL list of events means: PC_EVENTS, or else "" for the daemon's default. */
const char *pc_default_events(void);

/* fds may be NULL. */
int pc_request_start(struct pc_channel *channel, const struct pc_start *start,
                     struct pc_arena *arena, struct pc_session_info *ret, struct pc_fds *fds);

/* By id, else by name. With 0 and NULL, the daemon chooses. */
int pc_request_find(struct pc_channel *channel, uint64_t id, const char *name,
                    struct pc_arena *arena, struct pc_session_info *ret);

/* *ret_evicted is how many of the caller's ended sessions the daemon has dropped to make room. */
int pc_request_list(struct pc_channel *channel, struct pc_arena *arena,
                    struct pc_session_infos *ret, uint64_t *ret_evicted);
