#include "daemon/server/listener.h"

#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include "daemon/log.h"
#include "daemon/loop.h"
#include "daemon/server/connection.h"
#include "daemon/server/linger_guard.h"
#include "proto/error.h"
#include "proto/frame.h"
#include "proto/text.h"

enum {
	BACK_OFF_MS = 100,
};

static struct event *readable, *back_off;
static uid_t served_uid;
static char bound_path[sizeof(struct sockaddr_un)];

static int new_socket(void)
{
	return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

/* The server cannot remove its socket once it has given up root, so each start does. */
static int clear_path(const char *path, const struct sockaddr_un *address, socklen_t length)
{
	PC_AUTO(close) int probe = new_socket();
	struct sockaddr_un copy = *address;
	struct stat file;

	if (lstat(path, &file) < 0) {
		mkdir(dirname(copy.sun_path), 0755);
		return 0;
	}
	if (!S_ISSOCK(file.st_mode))
		return pc_fail(-EEXIST, "%s exists and is not a socket; choose another --socket",
		               pc_quote(path).text);
	if (connect(probe, (const struct sockaddr *)address, length) == 0 || errno == EAGAIN)
		return pc_fail(-EEXIST,
		               "another pcd is serving %s; stop it, or choose another --socket",
		               pc_quote(path).text);
	if (errno != ECONNREFUSED)
		return pc_fail(-EEXIST, "%s may be another service's (%m); choose another --socket",
		               pc_quote(path).text);
	unlink(path);
	return 0;
}

static int bind_path(const char *path)
{
	struct sockaddr_un address;

	int length = pc_socket_address(path, &address);
	int r = length < 0 || path[0] == '@' ? length
	                                     : clear_path(path, &address, (socklen_t)length);
	if (r < 0)
		return r;

	PC_AUTO(close) int fd = new_socket();
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, (socklen_t)length) < 0 ||
	    listen(fd, SOMAXCONN) < 0)
		return pc_fail(pc_errno(), "cannot listen on %s: %m; choose another --socket",
		               pc_quote(path).text);
	return pc_move_fd(&fd);
}

const char *listener_path(void)
{
	return bound_path;
}

static void learn_path(int socket)
{
	struct sockaddr_un address = { 0 };
	socklen_t length = sizeof(address);

	getsockname(socket, (struct sockaddr *)&address, &length);
	snprintf(bound_path, sizeof(bound_path), "%s%.*s", *address.sun_path ? "" : "@",
	         (int)sizeof(address.sun_path) - 1, address.sun_path + !*address.sun_path);
}

int listener_open(int passed, const char *path)
{
	snprintf(bound_path, sizeof(bound_path), "%s", path);
	if (passed >= 0) {
		if (sd_is_socket_unix(passed, SOCK_STREAM, true, NULL, 0) <= 0 ||
		    fcntl(passed, F_SETFL, O_NONBLOCK) < 0)
			return pc_fail(-EINVAL, "the descriptor passed to pcd must be a listening "
			                        "Unix stream socket");
		learn_path(passed);
		return passed;
	}

	/* Anyone may connect. What they may do follows from who they are. */
	mode_t mask = umask(0);
	int fd = bind_path(path);
	umask(mask);
	return fd;
}

static void on_back_off_over(int fd, short what, void *data)
{
	(void)fd, (void)what, (void)data;
	event_add(readable, NULL);
}

/* Many at once: in the kernel's queue, a flood is charged to nobody and delays everybody. */
static void on_readable(int listener, short what, void *data)
{
	uint64_t deadline_ns = pc_now_ns() + PC_NS_PER_MS;
	int socket;

	(void)what, (void)data;
	while ((socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0) {
		connection_accept(socket, served_uid);
		if (pc_now_ns() > deadline_ns)
			return;
	}
	if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
		/* The client stays in the queue, so trying again at once would spin. */
		log_limited(LOG_WARNING, "cannot accept a client: %m");
		event_del(readable);
		loop_arm(back_off, BACK_OFF_MS * PC_NS_PER_MS);
	}
}

int listener_start(int socket, uid_t only_uid)
{

	served_uid = only_uid;
	readable = loop_watch(socket, on_readable, NULL);
	back_off = evtimer_new(loop, on_back_off_over, NULL);
	return readable && back_off ? linger_open(socket) : pc_fail_no_memory();
}

void listener_stop(void)
{
	loop_forget(PC_MOVE(readable));
	loop_forget(PC_MOVE(back_off));
}
