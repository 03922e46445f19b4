/*
 * Linked with the daemon, this makes pcd-yielding, whose fibers yield at every point.
 *
 * While the file "hold" in its working folder has the number N, the first request that comes to its
 * Nth yield stays there, and the log says so. The loop and all other fibers go on. The file
 * "hold-closing" does the same for the fibers that close what has been dropped.
 */
#include <poll.h>

#include "daemon/fiber.h"
#include "daemon/log.h"
#include "daemon/server/dispatch.h"
#include "proto/text.h"

static bool is_holding, is_finishing;

struct progress {
	uint64_t fiber;
	unsigned point;
	bool is_request;
};

__typeof__(dispatch) __wrap_dispatch, __real_dispatch;
__typeof__(fiber_yield) __wrap_fiber_yield, __real_fiber_yield;
__typeof__(fibers_finish) __wrap_fibers_finish, __real_fibers_finish;

__attribute__((constructor)) static void yield_always(void)
{
	fibers_yield_always();
}

/* Of the running fiber. A held one keeps a copy, since any number of others may come meanwhile. */
static struct progress *own_progress(void)
{
	static struct progress recent[256];
	struct progress *progress = &recent[fiber_id() % PC_LENGTH(recent)];

	if (progress->fiber != fiber_id())
		*progress = (struct progress){ .fiber = fiber_id() };
	return progress;
}

static bool must_hold(struct progress progress)
{
	char line[24] = "";

	pc_read_line(line, sizeof(line), progress.is_request ? "hold" : "hold-closing");
	return !is_finishing && strtoull(line, NULL, 10) == progress.point;
}

void __wrap_dispatch(struct call *call)
{
	own_progress()->is_request = true;
	__real_dispatch(call);
}

bool __wrap_fiber_yield(void)
{
	struct progress progress = *own_progress();

	progress.point++;
	if (progress.fiber && must_hold(progress) && !is_holding) {
		is_holding = true;
		log_line(LOG_NOTICE, "held at yield %u.", progress.point);
		while (must_hold(progress)) {
			poll(NULL, 0, 1);
			__real_fiber_yield();
		}
		is_holding = false;
	}
	bool has_yielded = __real_fiber_yield();
	*own_progress() = progress;
	return has_yielded;
}

void __wrap_fibers_finish(void)
{
	is_finishing = true;
	__real_fibers_finish();
}
