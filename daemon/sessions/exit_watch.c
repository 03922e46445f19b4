#include "daemon/sessions/exit_watch.h"

#include <poll.h>
#include <sys/inotify.h>
#include <sys/syscall.h>
#include <utlist.h>

#include "daemon/counting/cgroup.h"
#include "daemon/loop.h"
#include "proto/error.h"

/* One thing that has yet to go. */
struct awaited {
	struct exit_watch *exit_watch;
	struct event *event;
	int pidfd;
	int cgroup;
	int parent_watch;
	struct awaited *prev, *next;
	struct awaited *prev_cgroup, *next_cgroup;
};

struct exit_watch {
	exit_watch_callback *callback;
	void *data;
	struct awaited *awaited;
};

/* A uid gets few inotify instances, so all cgroups share one. */
static int inotify = -1;
static struct event *inotify_event;
static struct awaited *cgroups;

struct exit_watch *exit_watch_new(exit_watch_callback *callback, void *data)
{
	struct exit_watch *exit_watch = malloc(sizeof(*exit_watch));

	if (exit_watch)
		*exit_watch = (struct exit_watch){ .callback = callback, .data = data };
	return exit_watch;
}

static void unwatch_cgroup(struct awaited *awaited)
{
	const struct awaited *other;

	DL_DELETE2(cgroups, awaited, prev_cgroup, next_cgroup);
	for (other = cgroups; other && other->parent_watch != awaited->parent_watch;)
		other = other->next_cgroup;
	if (!other)
		inotify_rm_watch(inotify, awaited->parent_watch);
}

static void awaited_free(struct awaited *awaited)
{
	DL_DELETE(awaited->exit_watch->awaited, awaited);
	if (awaited->parent_watch >= 0)
		unwatch_cgroup(awaited);
	loop_forget(awaited->event);
	close_at_exit(&awaited->pidfd);
	free(awaited);
}

void exit_watch_free(struct exit_watch *exit_watch)
{
	if (!exit_watch)
		return;
	for (struct awaited *awaited = exit_watch->awaited, *next; awaited; awaited = next) {
		next = awaited->next;
		awaited_free(awaited);
	}
	free(exit_watch);
}

static void on_gone(int fd, short what, void *data)
{
	struct exit_watch *exit_watch = ((struct awaited *)data)->exit_watch;

	(void)fd, (void)what;
	awaited_free(data);
	if (!exit_watch->awaited)
		exit_watch->callback(exit_watch->data);
}

/* With no descriptor, the event is left for event_active(). */
static struct awaited *await(struct exit_watch *exit_watch, int fd, event_callback_fn callback)
{
	struct awaited *awaited = malloc(sizeof(*awaited));

	if (!awaited)
		return NULL;
	*awaited = (struct awaited){ .exit_watch = exit_watch, .pidfd = -1, .parent_watch = -1 };
	DL_APPEND(exit_watch->awaited, awaited);
	awaited->event =
		fd < 0 ? evtimer_new(loop, callback, awaited) : loop_watch(fd, callback, awaited);
	return awaited->event ? awaited : NULL;
}

int exit_watch_add_process(struct exit_watch *exit_watch, pid_t pid)
{
	PC_AUTO(close) int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);

	if (pidfd < 0 && errno != ESRCH)
		return pc_fail(-EIO, "pcd cannot follow process %d: %m", pid);

	struct awaited *awaited = await(exit_watch, pidfd, on_gone);
	if (!awaited)
		return pc_fail_no_memory();
	if (pidfd < 0)
		event_active(awaited->event, 0, 0);
	awaited->pidfd = pc_move_fd(&pidfd);
	return 0;
}

/* A tracking event is also readable each time its ring has filled. */
static void on_tracking_event(int fd, short what, void *data)
{
	struct pollfd tracking = { .fd = fd };

	if (poll(&tracking, 1, 0) > 0)
		on_gone(fd, what, data);
}

int exit_watch_add_thread(struct exit_watch *exit_watch, const struct tracking_event *tracking)
{
	/* Without a ring, a perf descriptor always polls as hung up. */
	if (!tracking->ring)
		return pc_fail(-EDQUOT, "pcd has run out of locked memory; stop some sessions, or "
		                        "raise its RLIMIT_MEMLOCK");
	return await(exit_watch, tracking->fd, on_tracking_event) ? 0 : pc_fail_no_memory();
}

static void on_removal(int fd, short what, void *data)
{
	char events[4096];

	(void)what, (void)data;
	while (read(fd, events, sizeof(events)) > 0)
		continue;
	for (const struct awaited *awaited = cgroups; awaited; awaited = awaited->next_cgroup)
		if (!cgroup_exists(awaited->cgroup))
			event_active(awaited->event, 0, 0);
}

/* A folder that is held open reports nothing when it is removed, but its parent does. */
int exit_watch_add_cgroup(struct exit_watch *exit_watch, int cgroup)
{
	char parent[48];

	if (inotify < 0)
		inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	if (inotify >= 0 && !inotify_event)
		inotify_event = loop_watch(inotify, on_removal, NULL);

	struct awaited *awaited = await(exit_watch, -1, on_gone);
	if (!awaited)
		return pc_fail_no_memory();

	snprintf(parent, sizeof(parent), "/proc/self/fd/%d/..", cgroup);
	if (!inotify_event ||
	    (awaited->parent_watch = inotify_add_watch(inotify, parent, IN_DELETE)) < 0)
		return pc_fail(-EIO, "pcd cannot follow the cgroup with inotify: %m");
	awaited->cgroup = cgroup;
	DL_APPEND2(cgroups, awaited, prev_cgroup, next_cgroup);

	if (!cgroup_exists(cgroup))
		event_active(awaited->event, 0, 0);
	return 0;
}

void exit_watches_close(void)
{
	loop_forget(PC_MOVE(inotify_event));
	if (inotify >= 0)
		close(pc_move_fd(&inotify));
}
