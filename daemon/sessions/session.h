/*
 * A session is one user's events on one target, read as a difference from its own baseline.
 *
 * When the target has gone, the session has ended, but it stays readable for the retention time.
 * Its counters stay open, since a process's children may run on; while they do, the end moves.
 */
#pragma once

#include <uthash.h>

#include "daemon/counting/pmu_demand.h"
#include "daemon/sessions/counter_overlap.h"
#include "daemon/sessions/quota.h"
#include "daemon/sessions/value.h"

/* As StartRequest.Role in pcd.proto describes them. */
enum session_role {
	SESSION_PLAIN,
	SESSION_COLLECTOR,
	SESSION_INTERNAL,
	SESSION_REGIONS,
};

struct session {
	unsigned refcount;
	uint64_t id;
	uid_t uid;
	struct client client; /* who started it, with the rights that they had then */
	char name[PC_SESSION_NAME_MAX + 1];
	struct charge charge;
	enum session_role role;
	char *events, *metrics;       /* as they were asked for */
	bool shares_rows, adds_terms; /* the same */
	pid_t owner;

	/* For SESSION_REGIONS. */
	int table; /* a memfd, which the daemon never looks into */
	struct pmu_demand
		*demand; /* for threads that have descriptors from the last daemon, or NULL */
	uint64_t collector_id;
	uint64_t n_lost_tables; /* of a collector: those that it should have had */

	struct target *target;
	struct evlist *evlist;
	struct counters *counters;
	struct overlap overlap;
	struct snapshot *baseline;
	struct closed_totals *carried; /* from before a restart, or NULL */

	struct exit_watch *target_exit_watch;
	struct exit_watch *owner_exit_watch;
	uint64_t started_ns;
	uint64_t ended_ns; /* 0 while the target lives */
	uint64_t activity_at_end;
	struct event *expiry;

	/* For restart/. */
	struct checkpoint_state *checkpoint_state;
	bool was_stored; /* its descriptors came from the last daemon */

	UT_hash_handle hh;
};

/*
 * The table of all sessions has one reference to each. Whoever keeps a pointer across a yield needs
 * another. A session that has been dropped meanwhile can still be read, and is freed with the last.
 */
struct session *session_ref(struct session *session);
void session_unref(struct session *session);
PC_DEFINE_AUTO(struct session *, session_unref)

/*
 * Follows its target and owner, and puts it in the table, with a new id unless it has one. On
 * success, the caller's reference becomes the table's.
 */
int session_admit(struct session *session);

/* Takes it out of the table, if it is still there. */
void session_drop(struct session *session);
void sessions_drop_all(void);

/* In the order of their ids. */
struct session *sessions_first(void);
struct session *session_next(const struct session *session);
struct session *session_by_id(uint64_t id);
struct session *session_by_name(uid_t uid, const char *name);

/* Reads its counters. The caller frees the result, which is NULL without memory. */
struct snapshot *session_snapshot(struct session *session);

/* If an ended process's children have run since the last call, the session ends now instead. */
void session_extend_for_orphans(struct session *session, const struct snapshot *now);

/* Takes the snapshot, which must be the latest. */
void session_reset(struct session *session, struct snapshot *baseline);

/* The part of the time from from_ns to to_ns in which the target lived. */
uint64_t session_elapsed_ns(const struct session *session, uint64_t from_ns, uint64_t to_ns);
uint64_t session_expires_in_ns(const struct session *session);

/* From its baseline, in all its contexts. */
struct interval session_interval(const struct session *session, const struct snapshot *now);

void session_note_lost_table(struct session *collector);

enum session_news {
	SESSION_ADMITTED,
	SESSION_CHANGED,
	SESSION_READ,
	SESSION_DROPPED,
};

/* There is one observer, or NULL. */
typedef void session_observer(struct session *session, enum session_news news);
void sessions_observe(session_observer *callback);
void session_announce(struct session *session, enum session_news news);

/* Ids mean something only within an epoch, which a restart that keeps the sessions carries on. */
uint64_t sessions_epoch(void);
uint64_t sessions_last_id(void);
void sessions_resume(uint64_t earlier_epoch, uint64_t earlier_id);

/* Reads its counters first. NULL without memory. */
Saved__Session *session_save(struct obstack *arena, struct session *session);

/* Admits it with its inherited descriptors, or else opens new ones and goes on from its totals. */
int session_restore(uint64_t id, const uint8_t *message, size_t size,
                    const struct inherited_fds *fds);
