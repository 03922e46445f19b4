#include "daemon/server/request_queue.h"

#include <utlist.h>

#include "daemon/loop.h"
#include "proto/error.h"

/* Only of uids that are waiting or being served, in the order of their turns. */
static struct uid_queue {
	uid_t uid;
	struct queued_request *waiting, *after_fiber[FIBER_KINDS];
	unsigned fibers; /* a bit for each kind that it has */
	struct uid_queue *prev, *next;
} * queues;

static struct event *turn;

static struct uid_queue *next_queue(void)
{
	for (struct uid_queue *queue = queues, *next; queue; queue = next) {
		next = queue->next;
		if (queue->waiting)
			return queue;
		if (!queue->fibers) {
			DL_DELETE(queues, queue);
			free(queue);
		}
	}
	return NULL;
}

static void on_turn(int fd, short what, void *data)
{
	struct uid_queue *queue = next_queue();

	(void)fd, (void)what, (void)data;
	if (!queue)
		return;

	struct queued_request *queued = queue->waiting;
	DL_DELETE(queue->waiting, queued);
	DL_DELETE(queues, queue);
	DL_APPEND(queues, queue);
	queued->serve(queued->data);

	/* A timer, unlike an activation, lets the loop poll first. */
	if (next_queue())
		loop_arm(turn, 0);
}

int request_queue_open(void)
{
	turn = evtimer_new(loop, on_turn, NULL);
	return turn ? 0 : pc_fail_no_memory();
}

void request_queue_close(void)
{
	while (queues) {
		struct uid_queue *next = queues->next;

		free(queues);
		queues = next;
	}
	loop_forget(PC_MOVE(turn));
}

bool request_queue_join(struct queued_request *queued)
{
	struct uid_queue *queue;

	DL_SEARCH_SCALAR(queues, queue, uid, queued->uid);
	if (!queue) {
		if (!(queue = calloc(1, sizeof(*queue))))
			return false;
		queue->uid = queued->uid;
		DL_APPEND(queues, queue);
	}
	queued->queue = queue;
	DL_APPEND(queue->waiting, queued);
	if (!evtimer_pending(turn, NULL))
		event_active(turn, EV_TIMEOUT, 0);
	return true;
}

bool request_queue_begin_fiber(struct queued_request *queued, enum fiber_kind kind)
{
	struct uid_queue *queue = queued->queue;

	if (queue->fibers >> kind & 1) {
		DL_APPEND(queue->after_fiber[kind], queued);
		return false;
	}
	queue->fibers |= 1U << kind;
	return true;
}

void request_queue_end_fiber(struct queued_request *queued, enum fiber_kind kind)
{
	struct uid_queue *queue = queued->queue;

	queue->fibers &= ~(1U << kind);
	DL_CONCAT(queue->after_fiber[kind], queue->waiting);
	queue->waiting = PC_MOVE(queue->after_fiber[kind]);
	if (queue->waiting)
		loop_arm(turn, 0);
}
