#include "daemon/fiber.h"

#include <utlist.h>

#include "daemon/coroutine.h"
#include "daemon/loop.h"
#include "proto/error.h"

static struct fiber {
	void (*work)(void *data), (*done)(void *data);
	void *data;

	uint64_t id;
	struct coroutine *coroutine;
	struct fiber_locals locals;
	bool is_finished, has_stopped_yielding;
	uint64_t due_ns, waited_ns;
	struct fiber *prev, *next;
} * fibers, *running; /* those that wait, and the one that does not */

static struct event *timer;
static bool are_allowed;
static uint64_t turn_ns = PC_NS_PER_MS;

static void run(void)
{
	pc_error_clear();
	running->work(running->data);
	running->is_finished = true;
}

/* The loop and the fibers share one thread, and so one error message. Each keeps its own. */
static void resume(struct fiber *fiber)
{
	char message[PC_MESSAGE_SIZE];

	snprintf(message, sizeof(message), "%s", pc_error_message());
	fiber->due_ns = pc_now_ns() + turn_ns;
	running = fiber;
	coroutine_resume(fiber->coroutine);
	running = NULL;
	pc_error_set("%s", message);
}

static void suspend(void)
{
	char message[PC_MESSAGE_SIZE];
	uint64_t start_ns = pc_now_ns();
	int error = errno;

	snprintf(message, sizeof(message), "%s", pc_error_message());
	coroutine_suspend();
	running->waited_ns += pc_now_ns() - start_ns;
	pc_error_set("%s", message);
	errno = error;
}

static void give_turn(struct fiber *fiber)
{
	resume(fiber);
	if (!fiber->is_finished)
		DL_APPEND(fibers, fiber);
	/* Arming it again would put off a turn that is due. */
	if (fibers && !evtimer_pending(timer, NULL))
		loop_arm(timer, 0);
	if (!fiber->is_finished)
		return;

	coroutine_free(fiber->coroutine);
	fiber->done(fiber->data);
	free(fiber);
}

/* One turn in each pass of the loop, however many fibers are waiting. */
static void on_turn(int fd, short what, void *data)
{
	struct fiber *fiber = fibers;

	(void)fd, (void)what, (void)data;
	DL_DELETE(fibers, fiber);
	give_turn(fiber);
}

void fiber_start(void (*work)(void *data), void (*done)(void *data), void *data)
{
	static uint64_t last_id;
	struct fiber *fiber = running || !are_allowed ? NULL : malloc(sizeof(*fiber));

	if (fiber) {
		*fiber =
			(struct fiber){ .work = work, .done = done, .data = data, .id = ++last_id };
		if (!timer)
			timer = evtimer_new(loop, on_turn, NULL);
		if (timer && (fiber->coroutine = coroutine_new(run))) {
			give_turn(fiber);
			return;
		}
		free(fiber);
	}

	/* Without a stack of its own, the work is still done, only with others waiting. */
	work(data);
	done(data);
}

uint64_t fiber_id(void)
{
	return running ? running->id : 0;
}

struct fiber_locals *fiber_locals(void)
{
	static struct fiber_locals of_loop;

	return running ? &running->locals : &of_loop;
}

bool fiber_yield(void)
{
	if (!running || running->has_stopped_yielding || !are_allowed ||
	    pc_now_ns() < running->due_ns)
		return false;
	suspend();
	return true;
}

uint64_t fiber_clock_ns(void)
{
	return pc_now_ns() - (running ? running->waited_ns : 0);
}

/* The holder is a fiber with work to do, so the loop would not sleep meanwhile in any case. */
bool fiber_mutex_lock(struct fiber_mutex *mutex)
{
	if (!running && fiber_mutex_is_locked(mutex))
		return false;
	for (uint64_t ticket = mutex->next_ticket++; mutex->served_ticket != ticket;)
		suspend();
	return true;
}

void fiber_mutex_unlock(struct fiber_mutex *mutex)
{
	mutex->served_ticket++;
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
