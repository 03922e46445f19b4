/* One request on its way to a reply. */
#pragma once

#include "daemon/counting/counters.h"
#include "daemon/sessions/policy.h"
#include "daemon/sessions/quota.h"
#include "pcd.pb-c.h"
#include "proto/arena.h"
#include "proto/passing.h"

/* What a connection remembers between requests. */
struct peer {
	struct client client;
	int socket;
	struct charge charge;

	uint64_t unread_session; /* that its last request started, or 0 */

	/* Where its last interval reading ended. */
	uint64_t interval_session;
	struct snapshot *interval_start;
	struct thread_mark *interval_threads; /* NULL unless that session follows its threads */
	struct closed_totals *interval_sockets[SOCKET_KINDS];

	struct leaders *leaders; /* NULL until it has had an event forwarded */
	uint32_t logged_grants;  /* for forwarding, whose first use is in the log */
};

void peer_forget_interval(struct peer *peer);

/* Drops the session of its last request, if the peer will never learn of it. */
void peer_drop_unread_session(struct peer *peer);

/* The groups that it had as it connected, until the next call or yield. None on failure. */
struct group_set peer_groups(int socket);

/* Whether it has closed its socket, and so can read no reply. */
bool peer_has_gone(const struct peer *peer);

/* As the kernel counts them, with its overhead. */
int peer_unread_bytes(const struct peer *peer);

struct call {
	struct peer *peer;
	const Pcd__Request *request;
	uint64_t config_generation; /* under which its handler began */
	size_t n_evicted;           /* ended sessions that were dropped to make room for it */
	struct session *locked;     /* until the reply has left, so that no closing delays that */
	Pcd__Reply reply;
	struct pc_fds fds;    /* go with the reply, and are closed here afterwards */
	struct obstack arena; /* holds the request, and all that the reply points to */
};

void call_begin(struct call *call, struct peer *peer);
void call_end(struct call *call);

/* Locks the session until call_end(), in place of any other. Yields. */
int call_lock_session(struct call *call, struct session *session);

/* Once the reply is packed, since a client that hears of a stop expects the counters back. */
void call_release_stopped_session(struct call *call);

/* Memory that lasts until call_end(). These end the daemon rather than fail. */
void *call_alloc(struct call *call, size_t size);
char *call_text(struct call *call, const char *text);
void *call_message(struct call *call, const ProtobufCMessageDescriptor *descriptor);

/* Call before making descriptors for the reply. A client may have only one lot unread. */
int call_expect_fds(const struct call *call);

int charge_frame(struct charge *charge, size_t size, bool is_for_reading);

/* Call before a step that cannot be undone: fails if the reply as it stands could not be sent. */
int call_check_reply(const struct call *call);

/* The process with which something of that lifetime ends. Leaves *ret alone if there is none. */
int call_find_owner(const struct call *call, Pcd__StartRequest__Lifetime lifetime, pid_t *ret);

/* Whether a reload came while its handler yielded. If that fails, it is then run again. */
bool call_is_stale(const struct call *call);

/* Makes the reply an error, with this thread's error message. */
void call_fail(struct call *call, int error);
