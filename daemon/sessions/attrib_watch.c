#include "daemon/sessions/attrib_watch.h"

#include <stdalign.h>
#include <sys/inotify.h>
#include <utlist.h>

#include "daemon/loop.h"
#include "proto/error.h"

enum {
	SLICE_MS = 1,
	REST_MS = 3,
};

static struct attrib_watch {
	int number; /* inotify's, which is the same for all watches of one file */
	attrib_watch_callback *callback;
	void *data;
	bool is_due;
	struct attrib_watch *prev, *next;
} * waiting, *due;

static int inotify = -1;
static struct event *readable, *turn;

static void unlist(struct attrib_watch *watch)
{
	struct attrib_watch **list = watch->is_due ? &due : &waiting;

	// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): is_due says that it is in this list
	DL_DELETE(*list, watch);
}

static void set_due(struct attrib_watch *watch, bool is_due)
{
	struct attrib_watch **list = is_due ? &due : &waiting;

	unlist(watch);
	DL_APPEND(*list, watch);
	watch->is_due = is_due;
}

static void on_turn(int fd, short what, void *data)
{
	uint64_t deadline_ns = pc_now_ns() + SLICE_MS * PC_NS_PER_MS;

	(void)fd, (void)what, (void)data;
	while (due && pc_now_ns() < deadline_ns) {
		struct attrib_watch *watch = due;

		set_due(watch, false);
		watch->callback(watch->data);
	}
	if (pc_now_ns() >= deadline_ns)
		loop_arm(turn, REST_MS * PC_NS_PER_MS);
}

static void on_readable(int fd, short what, void *data)
{
	alignas(struct inotify_event) char events[1024];
	ssize_t size = read(fd, events, sizeof(events));
	const struct inotify_event *event;

	(void)what, (void)data;
	for (ssize_t at = 0; at < size; at += (ssize_t)(sizeof(*event) + event->len)) {
		event = (const struct inotify_event *)(events + at);
		for (struct attrib_watch *watch = waiting, *next; watch; watch = next) {
			next = watch->next;
			if (watch->number == event->wd || (event->mask & IN_Q_OVERFLOW))
				set_due(watch, true);
		}
	}
	if (due && !evtimer_pending(turn, NULL))
		on_turn(fd, what, data);
}

int attrib_watch_new(const char *path, attrib_watch_callback *callback, void *data,
                     struct attrib_watch **ret)
{
	PC_AUTO(free) struct attrib_watch *watch = calloc(1, sizeof(*watch));

	if (inotify < 0)
		inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	if (inotify >= 0 && !readable)
		readable = loop_watch(inotify, on_readable, NULL);
	if (!turn)
		turn = evtimer_new(loop, on_turn, NULL);
	if (!watch || !turn)
		return pc_fail_no_memory();

	/* A file's number of links is one of its attributes. */
	int number = readable ? inotify_add_watch(inotify, path, IN_ATTRIB) : -1;
	if (number < 0)
		return pc_fail(-EIO, "pcd cannot follow a cgroup or a job with inotify: %m");
	*watch = (struct attrib_watch){ .number = number, .callback = callback, .data = data };
	DL_APPEND(waiting, watch);
	*ret = PC_MOVE(watch);
	return 0;
}

void attrib_watch_free(struct attrib_watch *watch)
{
	const struct attrib_watch *other;

	if (!watch)
		return;
	unlist(watch);
	DL_SEARCH_SCALAR(waiting, other, number, watch->number);
	if (!other)
		DL_SEARCH_SCALAR(due, other, number, watch->number);
	if (!other)
		inotify_rm_watch(inotify, watch->number);
	free(watch);
}

void attrib_watches_close(void)
{
	loop_forget(PC_MOVE(readable));
	loop_forget(PC_MOVE(turn));
	if (inotify >= 0)
		close(pc_move_fd(&inotify));
}
