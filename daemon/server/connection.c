#include "daemon/server/connection.h"

#include <utlist.h>

#include "daemon/fiber.h"
#include "daemon/forwarding/leaders.h"
#include "daemon/loop.h"
#include "daemon/server/dispatch.h"
#include "daemon/server/health.h"
#include "daemon/server/linger_guard.h"
#include "daemon/server/request_queue.h"
#include "daemon/sessions/policy.h"
#include "daemon/sessions/region_collector.h"
#include "proto/error.h"
#include "proto/frame.h"
#include "proto/passing.h"

enum {
	STALL_SECONDS = 10, /* for the rest of a frame that has begun, in either direction */
	UNREAD_MAX = 4096,  /* of the kernel's bytes: about what the client's own socket takes */
};

/* Not a bufferevent, because those cannot carry descriptors. */
struct connection {
	struct peer peer;
	struct event *event;

	struct pc_frame_header header;
	uint8_t *buffer; /* the request's body, and then the whole reply */
	size_t size;
	size_t done; /* bytes of the header or buffer so far */
	bool is_last_reply;
	bool can_linger;

	struct queued_request queued;
	struct call *call;
	struct charge in_transit; /* the buffer, and descriptors that the client has yet to take */

	struct connection *prev, *next;
};

static struct connection *connections;

static void on_header(int fd, short what, void *data);
static void on_writable(int fd, short what, void *data);

static void connection_free(struct connection *connection)
{
	DL_DELETE(connections, connection);
	health.connections--;
	loop_forget(connection->event);
	if (connection->can_linger)
		linger_guard(true);
	close(connection->peer.socket);
	if (connection->can_linger)
		linger_guard(false);
	charge_release(&connection->in_transit);
	charge_release(&connection->peer.charge);
	peer_forget_interval(&connection->peer);
	leaders_end(connection->peer.leaders);
	free(connection->buffer);
	free(connection);
}

void connections_close_all(void)
{
	for (struct connection *connection = connections, *next; connection; connection = next) {
		next = connection->next;
		connection_free(connection);
	}
}

/* Sets the connection's one next step. A timeout of 0 is none. */
static void wait_for(struct connection *connection, short what, event_callback_fn step,
                     uint64_t timeout_ns)
{
	event_assign(connection->event, loop, what ? connection->peer.socket : -1, what, step,
	             connection);
	if (timeout_ns)
		loop_arm(connection->event, timeout_ns);
	else
		event_add(connection->event, NULL);
}

static ssize_t receive_some(const struct connection *connection, void *into, size_t size)
{
	if (connection->can_linger)
		linger_guard(true);
	ssize_t got = pc_receive(connection->peer.socket, into, size, NULL);
	if (connection->can_linger)
		linger_guard(false);
	return got;
}

/* The input may hold the client's own socket, which would then never close. */
static void fall_silent(struct connection *connection)
{
	char discarded[4096];
	ssize_t got;

	shutdown(connection->peer.socket, SHUT_RDWR);
	do
		got = receive_some(connection, discarded, sizeof(discarded));
	while (got > 0 || got == -EMFILE);
	free(PC_MOVE(connection->buffer));
	charge_set(&connection->in_transit, RESOURCE_MEMORY, 0);
}

static bool may_have_unread_fds(const struct connection *connection)
{
	return connection->in_transit.amounts[RESOURCE_DESCRIPTORS] ||
	       connection->in_transit.overhead[RESOURCE_DESCRIPTORS];
}

/*
 * Replies and descriptors that lie unread in a socket count against the daemon, even once it has
 * closed its end. So the connection stays, and stays charged, until the client reads or closes.
 */
static void hang_up(int fd, short what, void *data)
{
	struct connection *connection = data;
	int tolerated = may_have_unread_fds(connection) ? 0 : UNREAD_MAX;

	(void)fd, (void)what;
	if (peer_unread_bytes(&connection->peer) <= tolerated) {
		connection_free(connection);
		return;
	}
	fall_silent(connection);
	wait_for(connection, 0, hang_up, PC_NS_PER_S);
}

/* Goes on from one attempt to send. The connection may be gone afterwards. */
static void after_send(struct connection *connection, ssize_t sent)
{
	if (sent > 0)
		connection->done += (size_t)sent;

	if (connection->done < connection->size && (sent > 0 || sent == -EAGAIN)) {
		wait_for(connection, EV_WRITE, on_writable, STALL_SECONDS * PC_NS_PER_S);
	} else if (sent < 0 || connection->is_last_reply) {
		peer_drop_unread_session(&connection->peer);
		hang_up(-1, 0, connection);
	} else {
		free(PC_MOVE(connection->buffer));
		charge_set(&connection->in_transit, RESOURCE_MEMORY, 0);
		connection->done = 0;
		wait_for(connection, EV_READ, on_header, 0);
	}
}

static void on_writable(int fd, short what, void *data)
{
	struct connection *connection = data;

	after_send(connection, what & EV_TIMEOUT
	                               ? -ETIMEDOUT
	                               : pc_send(fd, connection->buffer + connection->done,
	                                         connection->size - connection->done, NULL));
}

static int charge_descriptors(struct connection *connection, const struct call *call)
{
	struct charge *charge = &connection->in_transit;

	if (!call->fds.count &&
	    (!may_have_unread_fds(connection) || peer_unread_bytes(&connection->peer)))
		return 0;
	/* Such an event is in the user's quota already. */
	if (call->reply.kind_case == PCD__REPLY__KIND_FORWARDED)
		return charge_set_with_overhead(charge, RESOURCE_DESCRIPTORS, 0, call->fds.count);
	return (dispatch_only_reads(call) ? charge_set_for_reading : charge_set)(
		charge, RESOURCE_DESCRIPTORS, call->fds.count);
}

static int pack_reply(struct connection *connection, const struct call *call)
{
	free(connection->buffer);
	connection->buffer = pc_frame_pack(&call->reply.base, &connection->size);
	connection->done = 0;

	int r = charge_frame(&connection->in_transit, connection->size, dispatch_only_reads(call));
	return r < 0 ? r : charge_descriptors(connection, call);
}

/* Descriptors only go into an empty socket, so the first send takes them. */
static ssize_t begin_sending(const struct connection *connection, const struct call *call)
{
	return connection->buffer ? pc_send(connection->peer.socket, connection->buffer,
	                                    connection->size, &call->fds)
	                          : -ENOMEM;
}

/* Ends the call. */
static void send_reply(struct connection *connection, struct call *call)
{
	int r = pack_reply(connection, call);

	call_release_stopped_session(call);
	ssize_t sent = r < 0 ? r : begin_sending(connection, call);
	if (sent == -ETOOMANYREFS)
		r = pc_fail_no_descriptors();
	if (r < 0) {
		call_fail(call, r);
		pack_reply(connection, call);
		sent = begin_sending(connection, call);
	}
	health.refusals += call->reply.kind_case == PCD__REPLY__KIND_ERROR;
	call_end(call);
	after_send(connection, sent);
}

static void refuse(struct connection *connection, int error)
{
	struct call call;

	call_begin(&call, &connection->peer);
	call_fail(&call, error);
	connection->is_last_reply = true;
	send_reply(connection, &call);
}

/* Opening is paid for with quotas. But one read() of an inherited event can take any time. */
static void run_call(void *data)
{
	struct connection *connection = data;
	uint64_t start_ns = fiber_clock_ns();

	dispatch(connection->call);
	if (dispatch_fiber_kind(connection->call) != FIBER_OPENING)
		account_spend(connection->peer.charge.account, fiber_clock_ns() - start_ns);
}

static void finish_call(void *data)
{
	struct connection *connection = data;
	PC_AUTO(free) struct call *call = PC_MOVE(connection->call);
	enum fiber_kind kind = dispatch_fiber_kind(call);

	if (kind != FIBER_NONE)
		request_queue_end_fiber(&connection->queued, kind);
	health.requests++;
	send_reply(connection, call);
}

static void answer(void *data)
{
	struct connection *connection = data;
	PC_AUTO(free) struct call *call = malloc(sizeof(*call));

	if (!call) {
		hang_up(-1, 0, connection);
		return;
	}
	call_begin(call, &connection->peer);

	int r = dispatch_unpack(call, connection->buffer, connection->size);
	/* A client that has stopped waiting would never learn what its start or its stop had done.
	 */
	if (r == 0 && peer_has_gone(&connection->peer)) {
		dispatch_abandon(call);
		call_end(call);
		hang_up(-1, 0, connection);
		return;
	}

	enum fiber_kind kind = r == 0 ? dispatch_fiber_kind(call) : FIBER_NONE;
	if (r < 0 ||
	    (kind != FIBER_NONE && !request_queue_begin_fiber(&connection->queued, kind))) {
		call_end(call);
		if (r < 0)
			refuse(connection, r);
		return;
	}

	connection->call = PC_MOVE(call);
	if (kind != FIBER_NONE) {
		fiber_start(run_call, finish_call, connection);
	} else {
		run_call(connection);
		finish_call(connection);
	}
}

static void join_queue(int fd, short what, void *data)
{
	struct connection *connection = data;

	connection->queued = (struct queued_request){ .uid = connection->peer.client.uid,
		                                      .serve = answer,
		                                      .data = connection };
	if (!request_queue_join(&connection->queued))
		hang_up(fd, what, connection);
}

/* True once all size bytes are in. Otherwise step runs again, or the connection is gone. */
static bool receive(struct connection *connection, short what, void *into, size_t size,
                    event_callback_fn step)
{
	bool between_frames = step == on_header && !connection->done;
	ssize_t got = 0;

	if (connection->done < size && !(what & EV_TIMEOUT))
		got = receive_some(connection, (char *)into + connection->done,
		                   size - connection->done);
	/* That is how the kernel says that the client closed its socket with our reply unread. */
	if (got == -ECONNRESET)
		peer_drop_unread_session(&connection->peer);
	if (got > 0) {
		connection->peer.unread_session = 0;
		connection->done += (size_t)got;
	}
	if (connection->done == size)
		return true;

	if (got > 0 || got == -EAGAIN)
		wait_for(connection, EV_READ, step,
		         between_frames && got < 0 ? 0 : STALL_SECONDS * PC_NS_PER_S);
	else if (got == -EMFILE)
		refuse(connection, pc_fail(-EPROTO, "pcd takes no descriptors; send only bytes"));
	else if (between_frames)
		hang_up(-1, 0, connection);
	else
		refuse(connection,
		       pc_fail(-EPROTO, "truncated frame: only %zu of the %zu bytes of its %s came",
		               connection->done, size, step == on_header ? "header" : "message"));
	return false;
}

static void on_body(int fd, short what, void *data)
{
	struct connection *connection = data;

	if (!receive(connection, what, connection->buffer, connection->size, on_body))
		return;

	/* A client over its rate is slowed, not refused: its program stays correct. */
	uint64_t delay_ns = account_pace_request(connection->peer.charge.account);
	if (delay_ns)
		wait_for(connection, 0, join_queue, delay_ns);
	else
		join_queue(fd, what, data);
}

static void on_header(int fd, short what, void *data)
{
	struct connection *connection = data;

	if (!receive(connection, what, &connection->header, sizeof(connection->header), on_header))
		return;

	int r = pc_frame_check(&connection->header, PC_REQUEST_MAX, &connection->size);
	if (r == 0)
		r = charge_frame(&connection->in_transit, connection->size, false);
	if (r == 0 && !(connection->buffer = malloc(connection->size + 1)))
		r = pc_fail_no_memory();
	if (r < 0) {
		refuse(connection, r);
		return;
	}
	connection->done = 0;
	on_body(fd, what, data);
}

static int identify(int socket, struct client *ret)
{
	struct ucred credentials;
	struct group_set groups = peer_groups(socket);

	if (!groups.count || getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials,
	                                &(socklen_t){ sizeof(credentials) }) < 0)
		return pc_fail(-EIO, "pcd cannot tell who you are: %m");
	*ret = (struct client){ credentials.uid, credentials.gid, credentials.pid,
		                policy_grants(credentials.uid, groups.gids, groups.count) };
	return 0;
}

void connections_renew_grants(void)
{
	for (struct connection *connection = connections; connection; connection = connection->next)
		if (identify(connection->peer.socket, &connection->peer.client) < 0)
			connection->peer.client.grants = 0;
}

static int admit(struct connection *connection, uid_t only_uid)
{
	struct peer *peer = &connection->peer;

	int r = identify(connection->peer.socket, &peer->client);
	if (r < 0)
		return r;
	if (only_uid != CONNECTION_ANY_UID && peer->client.uid != only_uid)
		return pc_fail(-EACCES,
		               "this pcd serves only uid %u, who started it; use the system's pcd",
		               only_uid);
	if (!(peer->charge.account = account_of(peer->client.uid)))
		return pc_fail_no_memory();
	connection->in_transit.account = peer->charge.account;

	/* Only its requests will show whether it has come to read. */
	r = charge_set_for_reading(&peer->charge, RESOURCE_CONNECTIONS, 1);
	if (r < 0)
		region_collectors_note_refusal(peer->client.uid);
	return r;
}

void connection_accept(int socket, uid_t only_uid)
{
	struct connection *connection = calloc(1, sizeof(*connection));

	if (!connection) {
		close(socket);
		return;
	}
	connection->peer.socket = socket;
	connection->can_linger = linger_is_possible(socket);
	DL_APPEND(connections, connection);
	health.connections++;

	if (!(connection->event = evtimer_new(loop, on_header, connection))) {
		connection_free(connection);
		return;
	}
	int r = admit(connection, only_uid);
	if (r < 0)
		refuse(connection, r);
	else
		wait_for(connection, EV_READ, on_header, 0);
}
