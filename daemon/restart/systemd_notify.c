#include "daemon/restart/systemd_notify.h"

#include <string.h>
#include <systemd/sd-daemon.h>

#include "daemon/loop.h"
#include "proto/error.h"
#include "proto/frame.h"

/* Two, so that the fd store's messages cannot fill the watchdog's buffer. */
static int manager = -1, for_watchdog = -1;
static struct event *watchdog;
static uint64_t watchdog_us;

static void feed_watchdog(int fd, short what, void *data)
{
	static const char alive[] = "WATCHDOG=1";

	(void)fd, (void)what, (void)data;
	bool was_sent = pc_send(for_watchdog, alive, strlen(alive), NULL) > 0;
	loop_arm(watchdog, watchdog_us * 1000 / (was_sent ? 3 : 100));
}

static int connect_to(const char *path, int *ret)
{
	struct sockaddr_un address;
	int length = pc_socket_address(path, &address);

	if (length < 0)
		return length;
	*ret = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (*ret < 0 || connect(*ret, (struct sockaddr *)&address, (socklen_t)length) < 0)
		return pc_fail(pc_errno(),
		               "cannot reach the service manager: %m; unset NOTIFY_SOCKET");
	return 0;
}

int notify_open(void)
{
	const char *path = getenv("NOTIFY_SOCKET");

	if (!path || !*path)
		return 0;
	int r = connect_to(path, &manager);
	if (r < 0 || sd_watchdog_enabled(false, &watchdog_us) <= 0)
		return r;
	if (!(watchdog = evtimer_new(loop, feed_watchdog, NULL)))
		return pc_fail_no_memory();
	loop_arm(watchdog, 0);
	return connect_to(path, &for_watchdog);
}

void notify_close(void)
{
	loop_forget(PC_MOVE(watchdog));
	close_at_exit(&manager);
	close_at_exit(&for_watchdog);
	manager = for_watchdog = -1;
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
