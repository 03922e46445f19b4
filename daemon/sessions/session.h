/*
 * A session is one user's events on one target, read as a difference from its own baseline.
 *
 * The threads of a program with regions count for themselves. Its session has a region holder, and
 * its counters are open in no context.
 */
#pragma once

#include <uthash.h>

#include "daemon/fiber.h"
#include "daemon/sessions/counter_overlap.h"
#include "daemon/sessions/policy.h"
#include "daemon/sessions/quota.h"
#include "daemon/sessions/region_holder.h"
#include "daemon/sessions/socket_counters.h"
#include "daemon/sessions/thread_follower.h"

enum {
	SESSION_FEW_CONTEXTS = 8, /* that can be closed while others wait */
};

/* As StartRequest.Role in pcd.proto describes them. */
enum session_role {
	SESSION_PLAIN,
	SESSION_COLLECTOR,
	SESSION_INTERNAL,
	SESSION_REGIONS,
};

struct session {
	/* Saved, by session_state.c: what was asked for. */
	uint64_t id;
	uid_t uid;
	struct client client; /* who started it, with the rights that they have now */
	struct group_set groups;
	char name[PC_SESSION_NAME_MAX + 1];
	enum session_role role;
	char *events, *metrics;
	bool shares_rows, adds_terms, takes_formulas, only_listed, is_per_thread;
	uint64_t token;
	pid_t owner;
	struct target *target;

	/* Saved too: what has come of it. */
	struct counters *counters;
	struct snapshot *baseline;
	struct thread_follower *threads; /* NULL unless it is per thread, and there was room */
	struct socket_counters *sockets[SOCKET_KINDS]; /* each may be NULL */
	struct closed_totals *carried;                 /* from before a restart, or NULL */
	struct region_holder *region_holder;           /* NULL unless the role is SESSION_REGIONS */
	uint64_t n_lost_tables; /* of a collector: those that it should have had */
	uint64_t started_ns;
	uint64_t ended_ns; /* 0 while the target lives */
	uint64_t activity_at_end;
	bool ended_with_job;

	/* Not saved, since a restored session makes them anew. */
	bool has_long_turns; /* as in pcd.proto */
	unsigned refcount;
	struct evlist *evlist;
	struct charge charge;
	struct fiber_mutex read_lock; /* see session_lock() */
	struct counters *closing;     /* the open ones, while they are being closed */
	bool closing_awaits_read;
	bool is_idle;       /* it has ended, and nothing that it counts has run lately */
	uint64_t n_evicted; /* the sessions that were dropped to make room for it */
	struct overlap overlap;
	struct exit_watch *target_exit_watch;
	struct exit_watch *owner_exit_watch;
	struct attrib_watch *grant_watch; /* on the file or folder that gives it its cgroup */
	struct event *expiry;
	UT_hash_handle hh;
};

/*
 * The table of all sessions has one reference to each. Whoever keeps a pointer across a yield needs
 * another. A session that has been dropped meanwhile can still be read, and is freed with the last.
 */
struct session *session_ref(struct session *session);
void session_unref(struct session *session);
PC_DEFINE_AUTO(struct session *, session_unref)

/* Gives it a new id unless it has one. The caller's reference becomes the table's. */
void sessions_add(struct session *session);
bool session_is_in_table(const struct session *session);

/* For one that counts no more: leaves the hardware counters to others. */
void session_give_up_room(struct session *session);

/* Takes it out of the table, if it is still there. */
void session_drop(struct session *session);
void sessions_drop_all(void);

/* In the order of their ids. */
struct session *sessions_first(void);
struct session *session_next(const struct session *session);
struct session *session_by_id(uint64_t id);
struct session *session_by_name(uid_t uid, const char *name);
struct session *session_by_token(const struct client *client, uint64_t token);

/* Reads its counters. The caller frees the result, which is NULL without memory. */
struct snapshot *session_snapshot(struct session *session);

/* The same for whoever has locked it. Yields. */
struct snapshot *session_snapshot_yielding(struct session *session);

/* The same with no new read of its groups, which must have been read since time_ns. */
struct snapshot *session_snapshot_as_read(struct session *session, uint64_t time_ns);

/* Brings its sockets' totals up to date, unless it has ended. */
void session_update_sockets(struct session *session);

/* Whether it counts any just now. */
bool session_counts_sockets(const struct session *session);

/* Charges it for what it holds just now, even beyond the quotas. */
void session_charge_as_it_is(struct session *session);

/* Charges it for itself, and for these counters. */
int session_reserve(struct session *session, struct footprint counters);

/* For whoever has locked it. Takes the snapshot and the mark of its threads. Yields. */
void session_reset(struct session *session, struct snapshot *baseline, struct thread_mark *mark);

/* The part of the time from from_ns to to_ns in which the target lived. */
uint64_t session_elapsed_ns(const struct session *session, uint64_t from_ns, uint64_t to_ns);
uint64_t session_expires_in_ns(const struct session *session);

/* From its baseline, in all its contexts. */
struct interval session_interval(const struct session *session, const struct snapshot *now);

/* The session whose results include this one's region table, or 0. */
uint64_t session_collector_id(const struct session *session);

void session_note_lost_table(struct session *collector);

enum session_news {
	SESSION_ADMITTED,
	SESSION_CHANGED,
	SESSION_CLOSED,
	SESSION_DROPPED,

	/* These come from a read that has locked the session, so the observer may yield. */
	SESSION_READ,
	SESSION_THREADS_READ, /* in place of that, if the reading has rows for threads */
	SESSION_RESET,
};

/* There is one observer, or NULL. */
typedef void session_observer(struct session *session, enum session_news news);
void sessions_observe(session_observer *callback);
void session_announce(struct session *session, enum session_news news);

/* Ids mean something only within an epoch, which a restart that keeps the sessions carries on. */
uint64_t sessions_epoch(void);
uint64_t sessions_last_id(void);
void sessions_resume(uint64_t earlier_epoch, uint64_t earlier_id);

/*
 * Reads its counters first, unless it follows a read that still has it locked. In that case it
 * yields, and the result is void if the session has been closed meanwhile. NULL without memory.
 */
Saved__Session *session_save(struct obstack *arena, struct session *session, bool follows_read);

/*
 * Admits it with its inherited descriptors, and returns 1. Where those are missing, it opens new
 * ones, goes on from its saved totals, and returns 0.
 */
int session_restore(uint64_t id, const uint8_t *message, size_t size,
                    const struct inherited_fds *fds);
