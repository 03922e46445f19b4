#include "daemon/restart/notify.h"

#include <string.h>
#include <systemd/sd-daemon.h>

#include "daemon/loop.h"
#include "proto/error.h"
#include "proto/frame.h"

static int manager = -1;
static struct event *watchdog;
static uint64_t watchdog_us;

/* At a third of the limit, so that one message may be lost to a full queue. */
static void feed_watchdog(int fd, short what, void *data)
{
	(void)fd, (void)what, (void)data;
	notify_send("WATCHDOG=1", NULL);
	loop_arm(watchdog, watchdog_us * 1000 / 3);
}

int notify_open(void)
{
	const char *path = getenv("NOTIFY_SOCKET");
	struct sockaddr_un address;

	if (!path || !*path)
		return 0;
	int length = pc_socket_address(path, &address);
	if (length < 0)
		return length;
	manager = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (manager < 0 || connect(manager, (struct sockaddr *)&address, (socklen_t)length) < 0)
		return pc_fail(pc_errno(),
		               "cannot reach the service manager: %m; unset NOTIFY_SOCKET");

	if (sd_watchdog_enabled(false, &watchdog_us) <= 0)
		return 0;
	if (!(watchdog = evtimer_new(loop, feed_watchdog, NULL)))
		return pc_fail_no_memory();
	loop_arm(watchdog, 0);
	return 0;
}

void notify_close(void)
{
	loop_forget(PC_MOVE(watchdog));
	close_at_exit(&manager);
	manager = -1;
}

int notify_socket(void)
{
	return manager;
}

int notify_send(const char *text, const struct pc_fds *fds)
{
	ssize_t sent = manager < 0 ? -ENOTCONN : pc_send(manager, text, strlen(text), fds);

	return sent < 0 ? (int)sent : 0;
}
