#include "libclient/requests/channel.h"

#include <pcclient.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>

#include "libclient/requests/liveness.h"
#include "libclient/requests/wire.h"
#include "libclient/support/reentry.h"
#include "proto/bounds.h"
#include "proto/error.h"
#include "proto/frame.h"
#include "proto/text.h"

enum {
	PATIENCE_SECONDS = 30,
	TRIES = 4, /* a request that kills the daemon must not do so for ever */
};

const char *pc_last_error(void)
{
	return pc_error_message();
}

void pc_channel_close(struct pc_channel *channel)
{
	pc_own_fd_close(&channel->socket);
}

static int patience_of(const struct pc_channel *channel)
{
	return channel->patience_s ? channel->patience_s : PATIENCE_SECONDS;
}

/* A socket's own timeout starts afresh after each signal, so waits keep to a deadline. */
static uint64_t deadline_of(const struct pc_channel *channel)
{
	return pc_now_ns() + (uint64_t)patience_of(channel) * PC_NS_PER_S;
}

/* pcctl's user, and whoever names a patience, would rather wait. */
static bool heeds_silence(const struct pc_channel *channel)
{
	return !channel->patience_s && !pc_host_is_pcctl;
}

/* How long to wait before the next call of check_patience(). */
static int next_wait_ms(uint64_t deadline_ns)
{
	uint64_t now = pc_now_ns();

	return deadline_ns > now
	               ? (int)MIN((deadline_ns - now) / PC_NS_PER_MS + 1, PC_PING_AFTER_MS)
	               : 0;
}

static int fail_no_answer(int seconds)
{
	return pc_fail(-ETIMEDOUT, "the pcd at %s gave no answer in %d seconds; see its log",
	               pc_quote(pc_socket_path()).text, seconds);
}

static int check_silence(const struct pc_channel *channel)
{
	return heeds_silence(channel) && pc_daemon_is_silent()
	               ? fail_no_answer(PC_SILENT_AFTER_MS / 1000)
	               : 0;
}

static int check_patience(const struct pc_channel *channel, uint64_t deadline_ns)
{
	if (pc_now_ns() >= deadline_ns)
		return fail_no_answer(patience_of(channel));
	if (pc_is_in_slow_path())
		pc_prepare_to_block();
	if (heeds_silence(channel))
		pc_liveness_ping();
	return check_silence(channel);
}

/* It waits while the listener's backlog is full. */
static int connect_to(const struct pc_channel *channel, int fd, const struct sockaddr_un *address,
                      int length)
{
	uint64_t deadline_ns = deadline_of(channel);
	int r = 0;

	while (r == 0) {
		/* A timeout of 0 would be none. */
		struct timeval wait = { .tv_usec = next_wait_ms(deadline_ns) * 1000L + 1 };

		setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &wait, sizeof(wait));
		if (connect(fd, (const struct sockaddr *)address, (socklen_t)length) == 0)
			return 0;
		if (errno != EAGAIN && errno != EINTR)
			return pc_fail(
				-ECONNREFUSED,
				"no pcd at %s (%m); start it, or set PC_SOCKET to its socket",
				pc_quote(pc_socket_path()).text);
		r = check_patience(channel, deadline_ns);
	}
	return r;
}

static int await_input(const struct pc_channel *channel, uint64_t deadline_ns)
{
	struct pollfd input = { .fd = channel->socket.number, .events = POLLIN };
	int r = 0;

	for (int n_ready = 0; r == 0 && n_ready <= 0;) {
		n_ready = poll(&input, 1, next_wait_ms(deadline_ns));
		/* A wait gives another thread time to close the socket. The request is then
		 * repeated. */
		if (!pc_own_fd_is_intact(channel->socket))
			r = pc_fail(-ECONNREFUSED,
			            "the program closed the library's connection to pcd");
		else if (n_ready <= 0)
			r = check_patience(channel, deadline_ns);
	}
	return r;
}

/* Anyone can take an abstract name that has come free, and would then share our region table. */
static int check_listener(int fd)
{
	struct ucred listener = { .uid = (uid_t)-1 };

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &listener, &(socklen_t){ sizeof(listener) });
	if (listener.uid == 0 || listener.uid == geteuid())
		return 0;
	return pc_fail(-ECONNREFUSED,
	               "no pcd at %s: uid %u listens there, who is neither you nor root; unset "
	               "PC_SOCKET",
	               pc_quote(pc_socket_path()).text, listener.uid);
}

static bool is_connected(const struct pc_channel *channel)
{
	return channel->connected_by == getpid() && pc_own_fd_is_intact(channel->socket);
}

int pc_channel_connect(struct pc_channel *channel)
{
	struct sockaddr_un address;

	if (is_connected(channel))
		return 0;
	pc_channel_close(channel);

	int length = pc_socket_address(pc_socket_path(), &address);
	if (length < 0)
		return length;
	PC_AUTO(close) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return pc_fail(pc_errno(), "cannot open a socket to pcd: %m");

	int r = connect_to(channel, fd, &address, length);
	if (r == 0 && !*address.sun_path)
		r = check_listener(fd);
	if (r < 0)
		return r;

	channel->socket = pc_own_fd_adopt(pc_move_fd(&fd), false);
	channel->connected_by = getpid();
	return 0;
}

static int receive_all(const struct pc_channel *channel, void *data, size_t size,
                       struct pc_fds *fds)
{
	uint64_t deadline_ns = deadline_of(channel);

	for (size_t done = 0; done < size;) {
		int r = await_input(channel, deadline_ns);
		if (r < 0)
			return r;

		ssize_t got =
			pc_receive(channel->socket.number, (char *)data + done, size - done, fds);
		if (got == -EMFILE)
			return pc_fail(-EMFILE,
			               "too many open files; raise the limit with 'ulimit -n'");
		if (got <= 0)
			return pc_fail(-ECONNREFUSED, "the pcd at %s has gone away; see its log",
			               pc_quote(pc_socket_path()).text);
		done += (size_t)got;
	}
	return 0;
}

static int receive_reply(const struct pc_channel *channel, Pcd__Reply **ret, struct pc_fds *fds)
{
	struct pc_frame_header header;
	size_t length = 0;

	int r = receive_all(channel, &header, sizeof(header), fds);
	if (r == 0)
		r = pc_frame_check(&header, PC_REPLY_MAX, &length);
	if (r < 0)
		return r;

	PC_AUTO(free) uint8_t *message = malloc(length + 1);
	if (!message)
		return pc_fail_no_memory();
	r = receive_all(channel, message, length, NULL);
	if (r < 0)
		return r;

	errno = 0;
	*ret = pcd__reply__unpack(NULL, length, message);
	if (*ret)
		return 0;
	return errno == ENOMEM ? pc_fail_no_memory()
	                       : pc_fail(-EPROTO, "the reply from pcd makes no sense");
}

/* Returns 1 if the daemon had hung up already, and so cannot have seen the request. */
static int send_request(int socket, const Pcd__Request *request)
{
	size_t size = 0;
	PC_AUTO(free) uint8_t *frame = pc_frame_pack(&request->base, &size);

	if (!frame)
		return pc_fail_no_memory();
	if (size - sizeof(struct pc_frame_header) > PC_REQUEST_MAX)
		return pc_fail(-EINVAL,
		               "the event list, name or path is too long: a request may take %d "
		               "bytes in all",
		               PC_REQUEST_MAX);

	/* A daemon that refuses a connection says why and hangs up, so the reply tells more. */
	for (size_t done = 0; done < size;) {
		ssize_t sent = pc_send(socket, frame + done, size - done, NULL);

		if (sent < 0)
			return sent == -EPIPE;
		done += (size_t)sent;
	}
	return 0;
}

/* Returns 1 if the daemon went away, and the request may be put to its successor. */
static int exchange(struct pc_channel *channel, const Pcd__Request *request, Pcd__Reply **ret,
                    struct pc_fds *fds)
{
	int r = check_silence(channel);
	if (r == 0)
		r = pc_channel_connect(channel);
	int unseen = r < 0 ? r : send_request(channel->socket.number, request);
	if (unseen < 0)
		return unseen;

	r = receive_reply(channel, ret, fds);
	if (r == 0)
		return 0;
	pc_channel_close(channel);
	if (fds)
		pc_fds_close(fds);
	if (r != -ECONNREFUSED)
		return r;

	/* A second reset would hide what the first one took. */
	if (!unseen && request->kind_case == PCD__REQUEST__KIND_READ &&
	    request->read->then == PCD__READ_REQUEST__THEN__RESET)
		return pc_fail(
			r, "pcd went away during the reset, which may have happened; read again");
	return 1;
}

int pc_channel_call(struct pc_channel *channel, const Pcd__Request *request,
                    Pcd__Reply__KindCase expected, Pcd__Reply **ret, struct pc_fds *fds)
{
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;
	Pcd__Request stamped = *request;
	int r = 1;

	stamped.epoch = channel->epoch;
	for (int tries = 0; r == 1 && tries < TRIES; tries++)
		r = exchange(channel, &stamped, &reply, fds);
	if (r != 0 || !reply)
		return r < 0 ? r : -ECONNREFUSED;
	pc_liveness_confirm();
	if (!channel->epoch)
		channel->epoch = reply->epoch;

	if (reply->kind_case == PCD__REPLY__KIND_ERROR)
		return pc_fail(pc_error_from_wire((int)reply->error->code), "%s",
		               reply->error->message);
	if (reply->kind_case != expected)
		return pc_fail(-EPROTO, "pcd answered a different question");
	*ret = PC_MOVE(reply);
	return 0;
}

void pc_channel_tell(struct pc_channel *channel, const Pcd__Request *request)
{
	uint8_t bytes[PC_SMALL_MESSAGE_MAX];
	struct pc_frame_header header;
	size_t size = pc_frame_pack_into(&request->base, bytes);

	if (!is_connected(channel) ||
	    pc_send(channel->socket.number, bytes, size, NULL) != (ssize_t)size ||
	    receive_all(channel, &header, sizeof(header), NULL) != 0 ||
	    pc_frame_check(&header, sizeof(bytes), &size) != 0 ||
	    receive_all(channel, bytes, size, NULL) != 0)
		pc_channel_close(channel);
}

void pc_reply_free(Pcd__Reply *reply)
{
	pcd__reply__free_unpacked(reply, NULL);
}
