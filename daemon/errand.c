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
	struct event *timer;
	struct errand *prev, *next;
} * errands, *running;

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
	if (!errand->is_finished) {
		loop_arm(errand->timer, 0);
		return;
	}

	pthread_join(errand->thread, NULL);
	DL_DELETE(errands, errand);
	event_free(errand->timer);
	errand->done(errand->data);
	free(errand);
}

static void on_turn(int fd, short what, void *data)
{
	(void)fd, (void)what;
	running = data;
	sem_post(&running->may_run);
	follow(data);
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
		errand->timer = evtimer_new(loop, on_turn, errand);
		if (errand->timer && start_thread(errand)) {
			DL_APPEND(errands, errand);
			follow(errand);
			return;
		}
		loop_forget(errand->timer);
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
		on_turn(-1, 0, errands);
}
