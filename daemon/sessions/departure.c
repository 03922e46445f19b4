#include "daemon/sessions/departure.h"

#include <poll.h>
#include <sys/inotify.h>
#include <sys/syscall.h>
#include <utlist.h>

#include "daemon/counting/cgroup.h"
#include "daemon/loop.h"
#include "proto/error.h"

/* One thing that has yet to go. */
struct awaited {
	struct departure *departure;
	struct event *event;
	int pidfd;
	int cgroup;
	int parent_watch;
	struct awaited *prev, *next;
	struct awaited *prev_cgroup, *next_cgroup;
};

struct departure {
	departure_callback *callback;
	void *data;
	struct awaited *awaited;
};

/* A uid gets few inotify instances, so all cgroups share one. */
static int inotify = -1;
static struct event *inotify_event;
static struct awaited *cgroups;

struct departure *departure_new(departure_callback *callback, void *data)
{
	struct departure *departure = malloc(sizeof(*departure));

	if (departure)
		*departure = (struct departure){ .callback = callback, .data = data };
	return departure;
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
	DL_DELETE(awaited->departure->awaited, awaited);
	if (awaited->parent_watch >= 0)
		unwatch_cgroup(awaited);
	loop_forget(awaited->event);
	close_at_exit(&awaited->pidfd);
	free(awaited);
}

void departure_free(struct departure *departure)
{
	if (!departure)
		return;
	for (struct awaited *awaited = departure->awaited, *next; awaited; awaited = next) {
		next = awaited->next;
		awaited_free(awaited);
	}
	free(departure);
}

static void on_gone(int fd, short what, void *data)
{
	struct departure *departure = ((struct awaited *)data)->departure;

	(void)fd, (void)what;
	awaited_free(data);
	if (!departure->awaited)
		departure->callback(departure->data);
}

/* With no descriptor, the event is left for event_active(). */
static struct awaited *await(struct departure *departure, int fd, event_callback_fn callback)
{
	struct awaited *awaited = malloc(sizeof(*awaited));

	if (!awaited)
		return NULL;
	*awaited = (struct awaited){ .departure = departure, .pidfd = -1, .parent_watch = -1 };
	DL_APPEND(departure->awaited, awaited);
	awaited->event =
		fd < 0 ? evtimer_new(loop, callback, awaited) : loop_watch(fd, callback, awaited);
	return awaited->event ? awaited : NULL;
}

int departure_add_process(struct departure *departure, pid_t pid)
{
	PC_AUTO(close) int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);

	if (pidfd < 0 && errno != ESRCH)
		return pc_fail(-EIO, "pcd cannot follow process %d: %m", pid);

	struct awaited *awaited = await(departure, pidfd, on_gone);
	if (!awaited)
		return pc_fail_no_memory();
	if (pidfd < 0)
		event_active(awaited->event, 0, 0);
	awaited->pidfd = pc_move_fd(&pidfd);
	return 0;
}

/* A sentinel is also readable each time its ring has filled. */
static void on_sentinel(int fd, short what, void *data)
{
	struct pollfd sentinel = { .fd = fd };

	if (poll(&sentinel, 1, 0) > 0)
		on_gone(fd, what, data);
}

int departure_add_thread(struct departure *departure, const struct sentinel *sentinel)
{
	/* Without a ring, a perf descriptor always polls as hung up. */
	if (!sentinel->ring)
		return pc_fail(-EDQUOT, "pcd has run out of locked memory; stop some sessions, or "
		                        "raise its RLIMIT_MEMLOCK");
	return await(departure, sentinel->fd, on_sentinel) ? 0 : pc_fail_no_memory();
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
int departure_add_cgroup(struct departure *departure, int cgroup)
{
	char parent[48];

	if (inotify < 0)
		inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	if (inotify >= 0 && !inotify_event)
		inotify_event = loop_watch(inotify, on_removal, NULL);

	struct awaited *awaited = await(departure, -1, on_gone);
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

void departures_close(void)
{
	loop_forget(PC_MOVE(inotify_event));
	if (inotify >= 0)
		close(pc_move_fd(&inotify));
}
