#include "daemon/errand.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <utlist.h>

#include "daemon/loop.h"

enum {
	TURN_NS = 1000000,
	STACK_SIZE = 1 << 20,
};

static struct errand {
	void (*work)(void *data), (*done)(void *data);
	void *data;

	pthread_t thread;
	sem_t may_run, has_stopped;
	bool is_finished;
	uint64_t due_ns;
	struct errand *prev, *next;
} * errands, *running; /* those that wait, and the one that does not */

static struct event *timer;
static bool is_finishing;

static void await(sem_t *semaphore)
{
	TEMP_FAILURE_RETRY(sem_wait(semaphore));
}

static void *run(void *data)
{
	struct errand *errand = data;
	sigset_t for_loop;

	/* SIGALRM stays, for the child that runs libpfm4. */
	sigfillset(&for_loop);
	sigdelset(&for_loop, SIGALRM);
	pthread_sigmask(SIG_SETMASK, &for_loop, NULL);

	errand->due_ns = pc_now_ns() + TURN_NS;
	errand->work(errand->data);
	errand->is_finished = true;
	sem_post(&errand->has_stopped);
	return NULL;
}

/* While the loop waits here, the errand runs. */
static void follow(struct errand *errand)
{
	await(&errand->has_stopped);
	running = NULL;
	if (!errand->is_finished)
		DL_APPEND(errands, errand);
	/* Arming it again would put off a turn that is due. */
	if (errands && !evtimer_pending(timer, NULL))
		loop_arm(timer, 0);
	if (!errand->is_finished)
		return;

	pthread_join(errand->thread, NULL);
	errand->done(errand->data);
	free(errand);
}

/* One turn in each pass of the loop, however many errands are waiting. */
static void on_turn(int fd, short what, void *data)
{
	struct errand *errand = running = errands;

	(void)fd, (void)what, (void)data;
	DL_DELETE(errands, errand);
	sem_post(&errand->may_run);
	follow(errand);
}

static bool start_thread(struct errand *errand)
{
	pthread_attr_t attributes;

	sem_init(&errand->may_run, false, 0);
	sem_init(&errand->has_stopped, false, 0);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);

	running = errand;
	bool has_started = pthread_create(&errand->thread, &attributes, run, errand) == 0;
	if (!has_started)
		running = NULL;
	pthread_attr_destroy(&attributes);
	return has_started;
}

void errand_start(void (*work)(void *data), void (*done)(void *data), void *data)
{
	struct errand *errand = running || is_finishing ? NULL : malloc(sizeof(*errand));

	if (errand) {
		*errand = (struct errand){ .work = work, .done = done, .data = data };
		if (!timer)
			timer = evtimer_new(loop, on_turn, NULL);
		if (timer && start_thread(errand)) {
			follow(errand);
			return;
		}
		free(errand);
	}

	/* Without a thread of its own, the work is still done, only with others waiting. */
	work(data);
	done(data);
}

bool errand_is_due(void)
{
	return running && !is_finishing && pc_now_ns() > running->due_ns;
}

void errand_pause(void)
{
	struct errand *errand = running;

	if (!errand_is_due())
		return;
	sem_post(&errand->has_stopped);
	await(&errand->may_run);
	errand->due_ns = pc_now_ns() + TURN_NS;
}

void errands_finish(void)
{
	is_finishing = true;
	while (errands)
		on_turn(-1, 0, NULL);
	loop_forget(PC_MOVE(timer));
}
