#include "daemon/server/queue.h"

#include <utlist.h>

#include "daemon/loop.h"
#include "proto/error.h"

/* Only of uids that are waiting or being served, in the order of their turns. */
static struct line {
	uid_t uid;
	struct ticket *waiting, *after_fiber;
	bool has_fiber;
	struct line *prev, *next;
} * lines;

static struct event *turn;

static struct line *next_line(void)
{
	for (struct line *line = lines, *next; line; line = next) {
		next = line->next;
		if (line->waiting)
			return line;
		if (!line->has_fiber) {
			DL_DELETE(lines, line);
			free(line);
		}
	}
	return NULL;
}

static void on_turn(int fd, short what, void *data)
{
	struct line *line = next_line();

	(void)fd, (void)what, (void)data;
	if (!line)
		return;

	struct ticket *ticket = line->waiting;
	DL_DELETE(line->waiting, ticket);
	DL_DELETE(lines, line);
	DL_APPEND(lines, line);
	ticket->serve(ticket->data);

	/* A timer, unlike an activation, lets the loop poll first. */
	if (next_line())
		loop_arm(turn, 0);
}

int queue_open(void)
{
	turn = evtimer_new(loop, on_turn, NULL);
	return turn ? 0 : pc_fail_no_memory();
}

void queue_close(void)
{
	while (lines) {
		struct line *next = lines->next;

		free(lines);
		lines = next;
	}
	loop_forget(PC_MOVE(turn));
}

bool queue_join(struct ticket *ticket)
{
	struct line *line;

	DL_SEARCH_SCALAR(lines, line, uid, ticket->uid);
	if (!line) {
		if (!(line = calloc(1, sizeof(*line))))
			return false;
		line->uid = ticket->uid;
		DL_APPEND(lines, line);
	}
	ticket->line = line;
	DL_APPEND(line->waiting, ticket);
	if (!evtimer_pending(turn, NULL))
		event_active(turn, EV_TIMEOUT, 0);
	return true;
}

bool queue_begin_fiber(struct ticket *ticket)
{
	struct line *line = ticket->line;

	if (line->has_fiber) {
		DL_APPEND(line->after_fiber, ticket);
		return false;
	}
	return line->has_fiber = true;
}

void queue_end_fiber(struct ticket *ticket)
{
	struct line *line = ticket->line;

	line->has_fiber = false;
	DL_CONCAT(line->after_fiber, line->waiting);
	line->waiting = PC_MOVE(line->after_fiber);
	if (line->waiting)
		loop_arm(turn, 0);
}
