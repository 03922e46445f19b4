/* The hot path. */
#include "libclient/regions/thread.h"

static __attribute__((noinline, cold)) int prepare_then(int (*call)(const char *), const char *name)
{
	if (pc_is_inside)
		return 0;

	struct pc_visit visit = pc_enter();
	int r = pc_thread_prepare();
	pc_leave_at_exit(&visit);
	return r < 0 ? r : call(name);
}

int pc_region_begin(const char *name)
{
	struct pc_thread *thread = pc_self;
	struct pc_cursor *cursor = thread->cursor;

	if (__builtin_expect(!cursor || pc_is_inside, 0))
		return prepare_then(pc_region_begin, name);

	pc_is_inside = true;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	int r = pc_cursor_begin(cursor, &thread->meter, name);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	pc_is_inside = false;
	return r;
}

/* Apart, so that the registers it needs are saved only after the counters have been read. */
static __attribute__((noinline)) int finish_end(struct pc_thread *thread, const char *name)
{
	int r = pc_cursor_end(thread->cursor, name, thread->now);

	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	pc_is_inside = false;
	return r;
}

static __attribute__((noinline)) int end_slowly(struct pc_thread *thread, const char *name)
{
	pc_cursor_read_slowly(thread->cursor, &thread->meter, thread->now, PC_ENDING);
	return finish_end(thread, name);
}

int pc_region_end(const char *name)
{
	struct pc_thread *thread = pc_self;

	if (__builtin_expect(!thread->cursor || pc_is_inside, 0))
		return prepare_then(pc_region_end, name);

	pc_is_inside = true;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (thread->meter.is_all_mapped &&
	    pc_mapped_read(&thread->meter.mapped, thread->now, PC_ENDING))
		return finish_end(thread, name);
	return end_slowly(thread, name);
}
