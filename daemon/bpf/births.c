#include "daemon/bpf/births.h"

#include <bpf/libbpf.h>
#include <pthread.h>
#include <string.h>
#include <utlist.h>

#include "daemon/loop.h"
#include "proto/error.h"

enum {
	/* Nobody claims a cgroup whose parent came and went unseen. */
	UNCLAIMED_SECONDS = 60,
	/* A user can make those at will in a delegated tree, and must not use up the rows. */
	UNCLAIMED_MAX = BIRTHS_SIZE / sizeof(struct birth),
};

struct newborn {
	uint64_t cgroup, time_ns, heard_ns;
	struct cgroup_row *row;
	struct newborn *prev, *next;
	char path[];
};

static struct birth_listener {
	uint32_t levels;
	bool (*wants)(const void *data, const char *path);
	const void *data;
	uint64_t since_ns;
	struct newborn *newborns; /* the oldest first, which is also how they are claimed */
	size_t n_newborns;
	struct birth_listener *prev, *next;
} * listeners;

static struct ring_buffer *ring;
static struct event *readable, *expiry;

static void forget(struct birth_listener *listener, struct newborn *newborn)
{
	DL_DELETE(listener->newborns, newborn);
	listener->n_newborns--;
	cgroup_row_release(newborn->row);
	free(newborn);
}

/* Without memory, the cgroup only starts late. */
static void keep(struct birth_listener *listener, const struct birth *birth, size_t length)
{
	struct newborn *newborn = calloc(1, sizeof(*newborn) + length + 1);

	if (!newborn ||
	    cgroup_row_hold(birth->cgroup, cgroup_level(birth->path), &newborn->row) < 0) {
		free(newborn);
		return;
	}
	newborn->cgroup = birth->cgroup;
	newborn->time_ns = birth->time_ns;
	newborn->heard_ns = pc_now_ns();
	memcpy(newborn->path, birth->path, length);
	DL_APPEND(listener->newborns, newborn);
	if (++listener->n_newborns > UNCLAIMED_MAX)
		forget(listener, listener->newborns);
	if (!evtimer_pending(expiry, NULL))
		loop_arm(expiry, UNCLAIMED_SECONDS * PC_NS_PER_S);
}

static int on_birth(void *unused, void *record, size_t size)
{
	const struct birth *birth = record;
	size_t length = strnlen(birth->path, sizeof(birth->path));
	bool is_whole = length + 1 < sizeof(birth->path) && cgroup_can_have_row(birth->path);

	(void)unused, (void)size;
	for (struct birth_listener *each = listeners; is_whole && each; each = each->next)
		if (birth->time_ns > each->since_ns && each->wants(each->data, birth->path))
			keep(each, birth, length);
	rows_decline(birth->cgroup);
	return 0;
}

static void on_readable(int fd, short what, void *data)
{
	(void)fd, (void)what, (void)data;
	ring_buffer__consume(ring);
}

static void on_expiry(int fd, short what, void *data)
{
	uint64_t now_ns = pc_now_ns();

	(void)fd, (void)what, (void)data;
	for (struct birth_listener *each = listeners; each; each = each->next) {
		while (each->newborns &&
		       each->newborns->heard_ns + UNCLAIMED_SECONDS * PC_NS_PER_S <= now_ns)
			forget(each, each->newborns);
		if (each->newborns)
			loop_arm(expiry, UNCLAIMED_SECONDS * PC_NS_PER_S);
	}
}

static void unmap_ring(void)
{
	ring_buffer__free(PC_MOVE(ring));
}

int births_open(void)
{
	if (!program.id)
		return 0;
	/* The child that parses users' event names must not be able to move the ring's position. */
	if (pthread_atfork(NULL, NULL, unmap_ring) != 0)
		return pc_fail_no_memory();
	ring = ring_buffer__new(program.fds[PART_BIRTHS], on_birth, NULL, NULL);
	readable = loop_watch(program.fds[PART_BIRTHS], on_readable, NULL);
	expiry = evtimer_new(loop, on_expiry, NULL);
	return ring && readable && expiry ? 0 : pc_fail_no_memory();
}

void births_close(void)
{
	loop_forget(PC_MOVE(readable));
	loop_forget(PC_MOVE(expiry));
	unmap_ring();
}

static void publish_levels(void)
{
	uint32_t levels = 0;

	for (const struct birth_listener *each = listeners; each; each = each->next)
		levels |= each->levels;
	rows_set_birth_levels(levels & ~UINT32_C(1));
}

struct birth_listener *birth_listener_new(uint32_t levels,
                                          bool (*wants)(const void *data, const char *path),
                                          const void *data)
{
	struct birth_listener *listener = malloc(sizeof(*listener));

	if (!listener)
		return NULL;
	*listener = (struct birth_listener){ .levels = levels, .wants = wants, .data = data };
	DL_APPEND(listeners, listener);
	publish_levels();
	listener->since_ns = pc_now_ns();
	return listener;
}

void birth_listener_free(struct birth_listener *listener)
{
	if (!listener)
		return;
	while (listener->newborns)
		forget(listener, listener->newborns);
	DL_DELETE(listeners, listener);
	free(listener);
	publish_levels();
}

/* inotify may tell of a cgroup first, so both of these catch up with the ring. */
uint64_t birth_listener_claim(struct birth_listener *listener, uint64_t cgroup)
{
	struct newborn *newborn;

	ring_buffer__consume(ring);
	DL_SEARCH_SCALAR(listener->newborns, newborn, cgroup, cgroup);
	if (!newborn)
		return 0;

	uint64_t time_ns = newborn->time_ns;
	forget(listener, newborn);
	return time_ns;
}

uint64_t birth_listener_find(struct birth_listener *listener, const char *path)
{
	ring_buffer__consume(ring);
	for (const struct newborn *newborn = listener->newborns; newborn; newborn = newborn->next)
		if (strcmp(newborn->path, path) == 0)
			return newborn->cgroup;
	return 0;
}
