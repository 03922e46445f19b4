#include "libclient/requests/liveness.h"

#include <poll.h>
#include <sched.h>
#include <stdatomic.h>

#include "libclient/requests/socket_path.h"
#include "libclient/support/own_fd.h"
#include "proto/frame.h"
#include "proto/passing.h"

enum {
	NEW_PING_MS = 100,
};

static _Atomic uint64_t pinged_ns; /* 0 unless a ping is under way */
static struct pc_own_fd connection;

/* It holds the pid of its holder, so that a forked child can tell that it is free. */
static _Atomic pid_t lock;

static void take_lock(void)
{
	pid_t self = getpid();

	while (atomic_exchange(&lock, self) == self)
		sched_yield();
}

static void forget_ping(void)
{
	pc_own_fd_close(&connection);
	pinged_ns = 0;
}

int pc_post(const Pcd__Request *request)
{
	struct sockaddr_un address;
	size_t size = 0;
	PC_AUTO(free) uint8_t *frame = pc_frame_pack(&request->base, &size);
	PC_AUTO(close) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	int length = pc_socket_address(pc_socket_path(), &address);

	if (!frame || fd < 0 || length < 0)
		return -EAGAIN;
	if (connect(fd, (struct sockaddr *)&address, (socklen_t)length) < 0)
		return pc_errno();
	pc_send(fd, frame, size, NULL);
	return pc_move_fd(&fd);
}

/* While the listener's backlog is full, the ping stays under way, and is sent on a later look. */
static void send_ping(void)
{
	Pcd__Ping ping = PCD__PING__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;

	request.kind_case = PCD__REQUEST__KIND_PING;
	request.ping = &ping;
	pc_own_fd_close(&connection);

	int fd = pc_post(&request);
	if (fd >= 0)
		connection = pc_own_fd_adopt(fd, true);
	else if (fd != -EAGAIN)
		forget_ping();
}

void pc_liveness_ping(void)
{
	take_lock();
	if (!pinged_ns) {
		pinged_ns = pc_now_ns();
		send_ping();
	}
	lock = 0;
}

void pc_liveness_confirm(void)
{
	if (!pinged_ns)
		return;
	take_lock();
	forget_ping();
	lock = 0;
}

bool pc_daemon_is_silent(void)
{
	if (!pinged_ns)
		return false;

	take_lock();
	/* The program may have closed the ping, and with it an answer that came long ago. */
	bool is_new = pinged_ns && !pc_own_fd_is_intact(connection);
	if (is_new)
		send_ping();
	/* The answer is never read, since a parent and its children may all be looking for it. */
	if (connection.serial &&
	    poll(&(struct pollfd){ connection.number, POLLIN, 0 }, 1, is_new ? NEW_PING_MS : 0) > 0)
		forget_ping();
	bool is_silent =
		pinged_ns &&
		pc_now_ns() - pinged_ns >= (PC_SILENT_AFTER_MS - PC_PING_AFTER_MS) * PC_NS_PER_MS;
	lock = 0;
	return is_silent;
}
