#include "daemon/sessions/task_tracker.h"

#include <uthash.h>
#include <utlist.h>

#include "daemon/counting/opener_client.h"
#include "daemon/counting/procfs.h"
#include "daemon/counting/tracking_event.h"
#include "daemon/loop.h"

enum {
	TURN_NS = 1000000,
};

struct task_tracker {
	struct task_tracker_setup setup;
	struct charge charge;
	struct thread *threads;
};

static struct thread {
	struct task_tracker *owner;
	struct target_task task;
	struct tracking_event tracking;
	uint64_t position; /* in the tracking event's ring */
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

static struct thread *find(const struct task_tracker *tracker, pid_t tid)
{
	struct thread *thread;

	HASH_FIND(hh, tracker->threads, &tid, sizeof(tid), thread);
	return thread;
}

static int charge_for(struct task_tracker *tracker, size_t n_threads)
{
	int r = charge_set(&tracker->charge, RESOURCE_DESCRIPTORS, n_threads);

	return r < 0 ? r
	             : charge_set(&tracker->charge, RESOURCE_MEMORY,
	                          n_threads * (sizeof(struct thread) + tracking_event_size()));
}

static void add(struct task_tracker *tracker, pid_t process, pid_t tid)
{
	if (find(tracker, tid) || charge_for(tracker, HASH_COUNT(tracker->threads) + 1) < 0)
		return;

	struct thread *thread = malloc(sizeof(*thread));
	if (!thread)
		return;
	*thread = (struct thread){ .owner = tracker,
		                   .task = { tid, tid, process },
		                   .tracking.fd = -1 };
	HASH_ADD(hh, tracker->threads, task.tid, sizeof(tid), thread);
	enqueue(thread);
}

static void forget(struct thread *thread)
{
	struct task_tracker *tracker = thread->owner;

	dequeue(thread);
	HASH_DEL(tracker->threads, thread);
	loop_forget(thread->news);
	tracking_event_close(&thread->tracking);
	free(thread);
	charge_for(tracker, HASH_COUNT(tracker->threads));
}

static void add_threads_of(struct task_tracker *tracker, pid_t process)
{
	PC_AUTO(pid_list_clear) struct pid_list threads = { 0 };
	bool is_whole;

	procfs_threads(process, &threads, &is_whole);
	for (size_t i = 0; i < threads.count; i++)
		add(tracker, process, threads.pids[i]);
}

static void add_children_of(struct task_tracker *tracker, pid_t tid)
{
	PC_AUTO(pid_list_clear) struct pid_list children = { 0 };

	procfs_append_children(tid, &children);
	/* A client that counts its parent was there before the start, and is not counted. */
	for (size_t i = 0; i < children.count; i++)
		if (children.pids[i] != tracker->setup.client->pid)
			add(tracker, children.pids[i], children.pids[i]);
}

/* An exec can give a thread its leader's id, so it is looked for under whichever it has now. */
static bool end_if_over(struct thread *thread)
{
	struct task_tracker *tracker = thread->owner;
	struct target_task task = thread->task;

	if (!thread->tracking.ring)
		return false;
	if (!tracking_event_has_hung_up(&thread->tracking) &&
	    !tracking_event_saw_exec(&thread->tracking, &thread->position))
		return false;

	forget(thread);
	tracker->setup.on_end(tracker->setup.data, task.tid);
	add_threads_of(tracker, task.process);
	return true;
}

static void on_news(int fd, short what, void *thread)
{
	(void)fd, (void)what;
	enqueue(thread);
}

static int open_tracking_event(struct thread *thread)
{
	struct opener_request request = { .operation = OPEN_TASK,
		                          .flags = OPEN_TRACKING | OPEN_WAKING,
		                          .client = *thread->owner->setup.client,
		                          .pid = thread->task.process,
		                          .tid = thread->task.tid };
	struct pc_fds fds;

	int r = opener_call(&request, -1, "a thread", NULL, &fds);
	if (r < 0)
		return r;
	thread->tracking = tracking_event_adopt(fds.fd[0], false);
	if (thread->tracking.ring)
		thread->news = event_new(loop, thread->tracking.fd, EV_READ, on_news, thread);
	return 0;
}

/* The tracking event comes first, so that whatever the listings miss wakes the daemon again. */
static void look_at(struct thread *thread)
{
	struct task_tracker *tracker = thread->owner;
	struct target_task task = thread->task;

	if (end_if_over(thread))
		return;
	if (thread->tracking.fd < 0 && open_tracking_event(thread) < 0) {
		forget(thread);
		return;
	}
	if (thread->news)
		event_add(thread->news, NULL);

	tracker->setup.on_thread(tracker->setup.data, task);
	add_threads_of(tracker, task.process);
	if (tracker->setup.has_children)
		add_children_of(tracker, task.tid);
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

struct task_tracker *task_tracker_new(struct task_tracker_setup setup)
{
	struct account *account = account_of(setup.client->uid);
	PC_AUTO(free) struct task_tracker *tracker = calloc(1, sizeof(*tracker));

	if (!account || !tracker || (!timer && !(timer = evtimer_new(loop, on_turn, NULL))))
		return NULL;
	n_users++;
	tracker->setup = setup;
	tracker->charge.account = account;
	add_threads_of(tracker, setup.root);
	return PC_MOVE(tracker);
}

void task_tracker_free(struct task_tracker *tracker)
{
	if (!tracker)
		return;
	while (tracker->threads)
		forget(tracker->threads);
	charge_release(&tracker->charge);
	free(tracker);
	if (!--n_users)
		loop_forget(PC_MOVE(timer));
}

void task_tracker_revisit(struct task_tracker *tracker, pid_t process)
{
	for (struct thread *thread = tracker->threads; thread; thread = thread->hh.next)
		if (thread->task.process == process)
			enqueue(thread);
}

void task_tracker_catch_up(struct task_tracker *tracker, pid_t tid)
{
	struct thread *thread = find(tracker, tid);

	if (thread)
		end_if_over(thread);
}
