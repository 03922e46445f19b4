#include "daemon/server/call.h"

#include <limits.h>
#include <linux/sockios.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "daemon/counting/procfs.h"
#include "daemon/log.h"
#include "daemon/sessions/session_lifetime.h"
#include "daemon/sessions/session_lookup.h"
#include "proto/error.h"
#include "proto/frame.h"
#include "proto/text.h"

enum {
	SMALL_FRAME = 4096, /* is part of what a connection is allowed anyway */
};

void call_begin(struct call *call, struct peer *peer)
{
	call->peer = peer;
	call->request = NULL;
	call->locked = NULL;
	call->n_evicted = call->fds.count = 0;
	pcd__reply__init(&call->reply);
	call->reply.epoch = sessions_epoch();
	arena_open(&call->arena);
}

static void unlock_session(struct call *call)
{
	if (call->locked)
		session_unlock(PC_MOVE(call->locked));
}

void call_release_stopped_session(struct call *call)
{
	if (call->locked && !session_is_in_table(call->locked))
		unlock_session(call);
}

void call_end(struct call *call)
{
	arena_close(&call->arena);
	pc_fds_close(&call->fds);
	unlock_session(call);
}

int call_lock_session(struct call *call, struct session *session)
{
	unlock_session(call);

	int r = session_lock(session);
	if (r == 0)
		call->locked = session;
	return r;
}

void *call_alloc(struct call *call, size_t size)
{
	return arena_alloc(&call->arena, size);
}

/* The protocol's strings are UTF-8, which a cgroup's name need not be. */
char *call_text(struct call *call, const char *text)
{
	size_t length = text ? strlen(text) : 0;
	char *copy = call_alloc(call, length + 1);

	/* Nearly all need no more room, and a reading can hold a hundred thousand. */
	if (!pc_text_escape(text ? text : "", PC_ESCAPE_INVALID, copy, length + 1)) {
		copy = call_alloc(call, 4 * length + 1);
		pc_text_escape(text ? text : "", PC_ESCAPE_INVALID, copy, 4 * length + 1);
	}
	return copy;
}

void *call_message(struct call *call, const ProtobufCMessageDescriptor *descriptor)
{
	return arena_message(&call->arena, descriptor);
}

int charge_frame(struct charge *charge, size_t size, bool is_for_reading)
{
	if (size > PC_REPLY_MAX)
		return pc_fail(-EDQUOT, "the reply would be over %d MiB; ask for less at once",
		               PC_REPLY_MAX >> 20);
	if (size <= SMALL_FRAME)
		return 0;
	return (is_for_reading ? charge_set_for_reading : charge_set)(charge, RESOURCE_MEMORY,
	                                                              size);
}

int call_check_reply(const struct call *call)
{
	struct charge trial = { .account = call->peer->charge.account };
	int r = charge_frame(
		&trial, sizeof(struct pc_frame_header) + pcd__reply__get_packed_size(&call->reply),
		true);

	charge_release(&trial);
	return r;
}

void peer_forget_interval(struct peer *peer)
{
	peer->interval_session = 0;
	free(PC_MOVE(peer->interval_start));
	free(PC_MOVE(peer->interval_threads));
	for (size_t i = 0; i < SOCKET_KINDS; i++)
		closed_totals_free(PC_MOVE(peer->interval_sockets[i]));
}

void peer_drop_unread_session(struct peer *peer)
{
	struct session *session = session_by_id(peer->unread_session);

	peer->unread_session = 0;
	if (session)
		session_drop(session);
}

struct group_set peer_groups(int socket)
{
	static gid_t gids[1 + NGROUPS_MAX];
	struct ucred credentials;
	socklen_t size = sizeof(gids) - sizeof(*gids);

	if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials,
	               &(socklen_t){ sizeof(credentials) }) < 0 ||
	    getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, gids + 1, &size) < 0)
		return (struct group_set){ 0 };
	gids[0] = credentials.gid;
	return (struct group_set){ 1 + size / sizeof(*gids), gids };
}

bool peer_has_gone(const struct peer *peer)
{
	struct pollfd hang_up = { .fd = peer->socket };

	return poll(&hang_up, 1, 0) > 0;
}

int peer_unread_bytes(const struct peer *peer)
{
	int unread = 0;

	return ioctl(peer->socket, SIOCOUTQ, &unread) < 0 ? INT_MAX : unread;
}

int call_expect_fds(const struct call *call)
{
	if (peer_unread_bytes(call->peer))
		return pc_fail(-EINVAL, "read the earlier replies before asking for descriptors");
	return 0;
}

int call_find_owner(const struct call *call, Pcd__StartRequest__Lifetime lifetime, pid_t *ret)
{
	const struct client *client = &call->peer->client;
	struct task_status caller = { 0 };

	switch (lifetime) {
	case PCD__START_REQUEST__LIFETIME__UNTIL_STOPPED:
		return 0;
	case PCD__START_REQUEST__LIFETIME__WITH_CALLER:
		*ret = client->pid;
		break;
	case PCD__START_REQUEST__LIFETIME__WITH_PARENT:
		procfs_status(client->pid, &caller);
		*ret = caller.parent;
		break;
	default:
		return pc_fail(-EOPNOTSUPP, "this pcd does not know lifetime %d; upgrade it",
		               (int)lifetime);
	}
	return *ret > 0 ? 0
	                : pc_fail(-ESRCH, "pcd cannot see the process that would own the session");
}

bool call_is_stale(const struct call *call)
{
	return call->config_generation != config_generation;
}

void call_fail(struct call *call, int error)
{
	Pcd__Error *reply = call_message(call, &pcd__error__descriptor);
	const struct client *client = &call->peer->client;

	pc_fds_close(&call->fds);

	reply->code = (Pcd__Error__Code)pc_error_to_wire(error);
	if (!*pc_error_message())
		pc_error_set("pcd failed: %s", strerror(-error));
	reply->message = call_text(call, pc_error_message());
	call->reply.kind_case = PCD__REPLY__KIND_ERROR;
	call->reply.error = reply;

	/* PAPI programs ask about each event in turn, and to lack one is no refusal. */
	bool is_answer = call->request && call->request->kind_case == PCD__REQUEST__KIND_CHECK &&
	                 (error == -ENOENT || error == -EOPNOTSUPP);
	if (!is_answer)
		log_within(account_log_limit(call->peer->charge.account),
		           reply->code == PCD__ERROR__CODE__INTERNAL ? LOG_ERR : LOG_NOTICE,
		           "uid %u, pid %d: refused: %s", client->uid, client->pid, reply->message);
	peer_drop_unread_session(call->peer);
}
