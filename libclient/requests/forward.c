#include "libclient/requests/forward.h"

#include <fcntl.h>

#include "libclient/requests/wire.h"
#include "proto/error.h"

enum {
	ERRNO_MAX = 4095,
};

/*
 * A descriptor that cannot be received would cost the connection, and with it every leader. Yet
 * perf runs into its limit as a matter of course, raises it, and goes on with the same group.
 */
static bool has_free_number(struct pc_channel *channel)
{
	int r = pc_channel_connect(channel);
	if (r < 0)
		return r != -EMFILE;

	PC_AUTO(close) int spare = fcntl(channel->socket.number, F_DUPFD_CLOEXEC, 0);
	return spare >= 0;
}

int pc_request_forward(struct pc_channel *channel, const struct pc_forward_call *call,
                       struct pc_forwarded *ret)
{
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;
	PC_AUTO(pc_fds_close) struct pc_fds fds = { 0 };
	Pcd__ForwardRequest forward = PCD__FORWARD_REQUEST__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;

	if (!has_free_number(channel)) {
		ret->fd = pc_fail(-EMFILE, "too many open files; raise the limit with 'ulimit -n'");
		return 0;
	}
	forward.attr = (ProtobufCBinaryData){ call->attr_size, (uint8_t *)call->attr };
	forward.tid = call->tid;
	forward.cpu = call->cpu;
	forward.leader = call->leader;
	forward.event = pc_wire_text(call->event);
	forward.part = call->part;
	request.kind_case = PCD__REQUEST__KIND_FORWARD;
	request.forward = &forward;
	int r = pc_channel_call(channel, &request, PCD__REPLY__KIND_FORWARDED, &reply, &fds);
	if (r != 0)
		return r;

	const Pcd__Forwarded *answer = reply->forwarded;
	if (fds.count != !answer->error || answer->error > ERRNO_MAX)
		return pc_fail(-EPROTO, "pcd gave neither a descriptor nor an error");
	ret->n_parts = answer->parts;
	ret->fd = answer->error ? pc_fail(-(int)answer->error, "%s", answer->reason)
	                        : pc_move_fd(&fds.fd[0]);
	return 0;
}

void pc_request_release(struct pc_channel *channel, uint64_t leader)
{
	Pcd__ReleaseRequest release = PCD__RELEASE_REQUEST__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;

	release.leader = leader;
	request.kind_case = PCD__REQUEST__KIND_RELEASE;
	request.release = &release;
	pc_channel_tell(channel, &request);
}
