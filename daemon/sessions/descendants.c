#include "daemon/sessions/descendants.h"

#include <uthash.h>
#include <utlist.h>

#include "daemon/counting/link.h"
#include "daemon/counting/procfs.h"
#include "daemon/counting/sentinel.h"
#include "daemon/loop.h"

enum {
	TURN_NS = 1000000,
};

struct descendants {
	struct descendants_setup setup;
	struct charge charge;
	struct thread *threads;
};

static struct thread {
	struct descendants *owner;
	struct target_task task;
	struct sentinel sentinel;
	uint64_t position; /* in the sentinel's ring */
	struct event *news;

	bool is_queued;
	struct thread *prev, *next;
	UT_hash_handle hh;
} * queue; /* those to look at, of all users */

static struct event *timer;
static size_t n_users; /* of the timer */
static uint64_t rest_until_ns;

static void await_turn(void)
{
	uint64_t now_ns = pc_now_ns();

	loop_arm(timer, rest_until_ns > now_ns ? rest_until_ns - now_ns : 0);
}

static void enqueue(struct thread *thread)
{
	if (thread->is_queued)
		return;
	thread->is_queued = true;
	DL_APPEND(queue, thread);
	if (!evtimer_pending(timer, NULL))
		await_turn();
}

static void dequeue(struct thread *thread)
{
	if (thread->is_queued)
		DL_DELETE(queue, thread);
	thread->is_queued = false;
}

static struct thread *find(const struct descendants *descendants, pid_t tid)
{
	struct thread *thread;

	HASH_FIND(hh, descendants->threads, &tid, sizeof(tid), thread);
	return thread;
}

static int charge_for(struct descendants *descendants, size_t n_threads)
{
	int r = charge_set(&descendants->charge, RESOURCE_DESCRIPTORS, n_threads);

	return r < 0 ? r
	             : charge_set(&descendants->charge, RESOURCE_MEMORY,
	                          n_threads * (sizeof(struct thread) + sentinel_size()));
}

static void add(struct descendants *descendants, pid_t process, pid_t tid)
{
	if (find(descendants, tid) ||
	    charge_for(descendants, HASH_COUNT(descendants->threads) + 1) < 0)
		return;

	struct thread *thread = malloc(sizeof(*thread));
	if (!thread)
		return;
	*thread = (struct thread){ .owner = descendants,
		                   .task = { tid, tid, process },
		                   .sentinel.fd = -1 };
	HASH_ADD(hh, descendants->threads, task.tid, sizeof(tid), thread);
	enqueue(thread);
}

static void forget(struct thread *thread)
{
	struct descendants *descendants = thread->owner;

	dequeue(thread);
	HASH_DEL(descendants->threads, thread);
	loop_forget(thread->news);
	sentinel_close(&thread->sentinel);
	free(thread);
	charge_for(descendants, HASH_COUNT(descendants->threads));
}

static void add_threads_of(struct descendants *descendants, pid_t process)
{
	PC_AUTO(pid_list_clear) struct pid_list threads = { 0 };
	bool is_whole;

	procfs_threads(process, &threads, &is_whole);
	for (size_t i = 0; i < threads.count; i++)
		add(descendants, process, threads.pids[i]);
}

static void add_children_of(struct descendants *descendants, pid_t tid)
{
	PC_AUTO(pid_list_clear) struct pid_list children = { 0 };

	procfs_append_children(tid, &children);
	/* A client that counts its parent was there before the start, and is not counted. */
	for (size_t i = 0; i < children.count; i++)
		if (children.pids[i] != descendants->setup.client->pid)
			add(descendants, children.pids[i], children.pids[i]);
}

/* An exec can give a thread its leader's id, so it is looked for under whichever it has now. */
static bool end_if_over(struct thread *thread)
{
	struct descendants *descendants = thread->owner;
	struct target_task task = thread->task;

	if (!thread->sentinel.ring)
		return false;
	if (!sentinel_has_hung_up(&thread->sentinel) &&
	    !sentinel_saw_exec(&thread->sentinel, &thread->position))
		return false;

	forget(thread);
	descendants->setup.on_end(descendants->setup.data, task.tid);
	add_threads_of(descendants, task.process);
	return true;
}

static void on_news(int fd, short what, void *thread)
{
	(void)fd, (void)what;
	enqueue(thread);
}

static int open_sentinel(struct thread *thread)
{
	struct opener_request request = { .operation = OPEN_TASK,
		                          .flags = OPEN_SENTINEL | OPEN_WAKING,
		                          .client = *thread->owner->setup.client,
		                          .pid = thread->task.process,
		                          .tid = thread->task.tid };
	struct pc_fds fds;

	int r = link_call(&request, -1, "a thread", NULL, &fds);
	if (r < 0)
		return r;
	thread->sentinel = sentinel_adopt(fds.fd[0], false);
	if (thread->sentinel.ring)
		thread->news = event_new(loop, thread->sentinel.fd, EV_READ, on_news, thread);
	return 0;
}

/* The sentinel comes first, so that whatever the listings miss wakes the daemon again. */
static void look_at(struct thread *thread)
{
	struct descendants *descendants = thread->owner;
	struct target_task task = thread->task;

	if (end_if_over(thread))
		return;
	if (thread->sentinel.fd < 0 && open_sentinel(thread) < 0) {
		forget(thread);
		return;
	}
	if (thread->news)
		event_add(thread->news, NULL);

	descendants->setup.on_thread(descendants->setup.data, task);
	add_threads_of(descendants, task.process);
	if (descendants->setup.has_children)
		add_children_of(descendants, task.tid);
}

/* However fast programs start threads, this takes at most half of the daemon's time. */
static void on_turn(int fd, short what, void *data)
{
	uint64_t start_ns = pc_now_ns();

	(void)fd, (void)what, (void)data;
	while (queue && pc_now_ns() - start_ns < TURN_NS) {
		struct thread *thread = queue;

		dequeue(thread);
		look_at(thread);
	}
	rest_until_ns = 2 * pc_now_ns() - start_ns;
	if (queue)
		await_turn();
}

struct descendants *descendants_new(struct descendants_setup setup)
{
	struct account *account = account_of(setup.client->uid);
	PC_AUTO(free) struct descendants *descendants = calloc(1, sizeof(*descendants));

	if (!account || !descendants || (!timer && !(timer = evtimer_new(loop, on_turn, NULL))))
		return NULL;
	n_users++;
	descendants->setup = setup;
	descendants->charge.account = account;
	add_threads_of(descendants, setup.root);
	return PC_MOVE(descendants);
}

void descendants_free(struct descendants *descendants)
{
	if (!descendants)
		return;
	while (descendants->threads)
		forget(descendants->threads);
	charge_release(&descendants->charge);
	free(descendants);
	if (!--n_users)
		loop_forget(PC_MOVE(timer));
}

void descendants_revisit(struct descendants *descendants, pid_t process)
{
	for (struct thread *thread = descendants->threads; thread; thread = thread->hh.next)
		if (thread->task.process == process)
			enqueue(thread);
}

void descendants_catch_up(struct descendants *descendants, pid_t tid)
{
	struct thread *thread = find(descendants, tid);

	if (thread)
		end_if_over(thread);
}
