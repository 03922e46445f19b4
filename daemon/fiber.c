#include "daemon/fiber.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <utlist.h>

#include "daemon/loop.h"

enum {
	STACK_SIZE = 1 << 20,
};

static struct fiber {
	void (*work)(void *data), (*done)(void *data);
	void *data;

	pthread_t thread;
	sem_t may_run, has_stopped;
	bool is_finished, has_stopped_yielding;
	uint64_t due_ns;
	struct fiber *prev, *next;
} * fibers, *running; /* those that wait, and the one that does not */

static struct event *timer;
static bool are_allowed;
static uint64_t turn_ns = PC_NS_PER_MS;

static void await(sem_t *semaphore)
{
	TEMP_FAILURE_RETRY(sem_wait(semaphore));
}

static void *run(void *data)
{
	struct fiber *fiber = data;
	sigset_t for_loop;

	/* SIGALRM stays, for the child that runs libpfm4. */
	sigfillset(&for_loop);
	sigdelset(&for_loop, SIGALRM);
	pthread_sigmask(SIG_SETMASK, &for_loop, NULL);

	fiber->due_ns = pc_now_ns() + turn_ns;
	fiber->work(fiber->data);
	fiber->is_finished = true;
	sem_post(&fiber->has_stopped);
	return NULL;
}

/* While the loop waits here, the fiber runs. */
static void follow(struct fiber *fiber)
{
	await(&fiber->has_stopped);
	running = NULL;
	if (!fiber->is_finished)
		DL_APPEND(fibers, fiber);
	/* Arming it again would put off a turn that is due. */
	if (fibers && !evtimer_pending(timer, NULL))
		loop_arm(timer, 0);
	if (!fiber->is_finished)
		return;

	pthread_join(fiber->thread, NULL);
	fiber->done(fiber->data);
	free(fiber);
}

/* One turn in each pass of the loop, however many fibers are waiting. */
static void on_turn(int fd, short what, void *data)
{
	struct fiber *fiber = running = fibers;

	(void)fd, (void)what, (void)data;
	DL_DELETE(fibers, fiber);
	sem_post(&fiber->may_run);
	follow(fiber);
}

static bool start_thread(struct fiber *fiber)
{
	pthread_attr_t attributes;

	sem_init(&fiber->may_run, false, 0);
	sem_init(&fiber->has_stopped, false, 0);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);

	running = fiber;
	bool has_started = pthread_create(&fiber->thread, &attributes, run, fiber) == 0;
	if (!has_started)
		running = NULL;
	pthread_attr_destroy(&attributes);
	return has_started;
}

void fiber_start(void (*work)(void *data), void (*done)(void *data), void *data)
{
	struct fiber *fiber = running || !are_allowed ? NULL : malloc(sizeof(*fiber));

	if (fiber) {
		*fiber = (struct fiber){ .work = work, .done = done, .data = data };
		if (!timer)
			timer = evtimer_new(loop, on_turn, NULL);
		if (timer && start_thread(fiber)) {
			follow(fiber);
			return;
		}
		free(fiber);
	}

	/* Without a thread of its own, the work is still done, only with others waiting. */
	work(data);
	done(data);
}

void fiber_yield(void)
{
	struct fiber *fiber = running;

	if (!fiber || fiber->has_stopped_yielding || !are_allowed || pc_now_ns() < fiber->due_ns)
		return;
	sem_post(&fiber->has_stopped);
	await(&fiber->may_run);
	fiber->due_ns = pc_now_ns() + turn_ns;
}

void fiber_stop_yielding(void)
{
	if (running)
		running->has_stopped_yielding = true;
}

void fibers_yield_always(void)
{
	turn_ns = 0;
}

void fibers_allow(void)
{
	are_allowed = true;
}

void fibers_finish(void)
{
	are_allowed = false;
	while (fibers)
		on_turn(-1, 0, NULL);
	loop_forget(PC_MOVE(timer));
}
