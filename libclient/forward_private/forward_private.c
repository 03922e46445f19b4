#include "libclient/forward_private/forward_private.h"

#include "libclient/requests/info.h"
#include "libclient/support/reentry.h"
#include "proto/error.h"

static struct pc_channel channel;

/* A forked child finds it zeroed, and so unlocked. */
static pthread_mutex_t *lock;

static void make_lock(void)
{
	lock = pc_alloc_unforked(sizeof(pthread_mutex_t));
}

static bool take_lock(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, make_lock);
	return lock && pthread_mutex_lock(lock) == 0;
}

int pc_forward_open(const struct pc_forward_call *call, struct pc_forwarded *ret)
{
	static uid_t connected_as;

	if (pc_is_in_slow_path())
		return pc_fail(-EDEADLK, "an event was opened from inside a call of libpcclient");

	PC_INSIDE;
	if (!take_lock())
		return pc_fail_no_memory();
	/* A program that has given up root must not go on as root. */
	if (connected_as != geteuid())
		pc_channel_close(&channel);
	connected_as = geteuid();

	int r = pc_request_forward(&channel, call, ret);
	pthread_mutex_unlock(lock);
	return r;
}

void pc_forward_release(uint64_t leader)
{
	/* A file of the library's own can have the number of a leader that close_range() has
	 * closed. */
	if (pc_is_in_slow_path())
		return;

	PC_INSIDE;
	if (!take_lock())
		return;
	pc_request_release(&channel, leader);
	pthread_mutex_unlock(lock);
}

bool pc_forward_is_granted(void)
{
	PC_INSIDE;
	PC_AUTO(pc_channel_close) struct pc_channel own = { 0 };
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct pc_daemon_info info = { 0 };

	return pc_request_info(&own, &arena, &info) == 0 && info.forward;
}
