/*
 * The hot path. It is cut into functions that end by calling the next, so that saving and
 * restoring registers happens outside the stretch between a region's two samples.
 *
 * A begin leaves its start row unfilled. If the end is the thread's next call, and finds the pages
 * unchanged, it needs no rows at all: the call's counts are the growth between the two samples.
 */
#include "libclient/regions/thread.h"

#define STEP static __attribute__((noinline)) int

PC_HOT int leave(int result)
{
	pc_entry_restore_at_exit(&(uintptr_t){ 0 });
	return result;
}

__attribute__((cold)) STEP prepare_then(int (*call)(const char *), const char *name,
                                        uintptr_t frame)
{
	if (!pc_thread_settle_entry(frame)) {
		if (call == pc_region_begin)
			pc_thread_note_skipped(name);
		return 0;
	}

	int r = pc_thread_prepare();
	return r < 0 ? r : call(name);
}

/* Only an end has any use for the name. */
typedef int timed_step(struct pc_thread *thread, const char *name, int64_t now_ns);

STEP ask_time_then(struct pc_thread *thread, const char *name, timed_step *next)
{
	return next(thread, name, (int64_t)pc_now_ns());
}

/* pc_clock_ns(), with its call of the C library kept out of the function that goes on. */
PC_HOT int read_clock_then(struct pc_thread *thread, const char *name, timed_step *next)
{
	uint64_t ns_per_stamp = thread->counters.fast.ns_per_stamp;

	return ns_per_stamp ? next(thread, name, pc_stamp_clock_ns(ns_per_stamp))
	                    : ask_time_then(thread, name, next);
}

STEP read_start_slowly(struct pc_thread *thread);

PC_HOT int sample_start(struct pc_thread *thread, const char *name, int64_t now_ns)
{
	struct pc_fast_read *fast = &thread->counters.fast;

	(void)name;
	if (!pc_sample_clock(fast, PC_BEGINNING, now_ns))
		return read_start_slowly(thread);
	fast->unfilled = thread->cursor->open->start;
	fast->unfilled->value = now_ns;
	return pc_sample_counters(fast, PC_BEGINNING) ? leave(0) : read_start_slowly(thread);
}

STEP read_start(struct pc_thread *thread)
{
	return read_clock_then(thread, NULL, sample_start);
}

/*
 * If it leaves a baseline, a sample after it keeps the slow read out of the region. That comes back
 * here only if the thread has been interrupted once more.
 */
STEP read_start_slowly(struct pc_thread *thread)
{
	struct pc_cursor *cursor = thread->cursor;

	pc_cursor_read_slowly(cursor, &thread->counters, cursor->open->start, PC_BEGINNING);
	return pc_fast_read_is_on(&thread->counters.fast) ? read_start(thread) : leave(0);
}

STEP begin_any(struct pc_thread *thread, const char *name)
{
	pc_fast_read_fill(&thread->counters.fast);

	int r = pc_cursor_enter(thread->cursor, name);
	if (r < 0)
		return leave(r);

	/* Only a read() shows that the descriptors have gone, and a first call may be long. */
	if (!thread->cursor->open->calls)
		pc_self_counters_doubt_software(&thread->counters);
	return read_start(thread);
}

int pc_region_begin(const char *name)
{
	struct pc_thread *thread = pc_self;
	struct pc_cursor *cursor = thread->cursor;

	if (__builtin_expect(!cursor || pc_entry.frame, 0))
		return prepare_then(pc_region_begin, name, PC_FRAME);

	struct pc_record *parent = cursor->open, *last = parent->last_child;
	thread->begun_in = parent;
	pc_entry_mark(PC_ENTRY_BEGIN);
	if (!last || last->successor->constant_name != name || thread->counters.fast.unfilled)
		return begin_any(thread, name);
	pc_cursor_descend(cursor, parent, last->successor);
	return read_clock_then(thread, name, sample_start);
}

STEP end_slowly(struct pc_thread *thread, const char *name)
{
	if (!thread->cursor) {
		leave(0);
		return prepare_then(pc_region_end, name, PC_FRAME);
	}
	pc_cursor_read_slowly(thread->cursor, &thread->counters, thread->now, PC_ENDING);
	return leave(pc_cursor_end(thread->cursor, name, thread->now));
}

STEP end_with_rows(struct pc_thread *thread, const char *name)
{
	pc_fast_read_fill(&thread->counters.fast);
	pc_fast_read_row(&thread->counters.fast, PC_ENDING, thread->now);
	return leave(pc_cursor_end(thread->cursor, name, thread->now));
}

/* The innermost region has the name, and its start is unfilled. */
PC_HOT int end_from_samples(struct pc_thread *thread, struct pc_record *region)
{
	if (!pc_cursor_finish_ordinary_call(thread->cursor, region, &thread->counters.fast))
		return end_with_rows(thread, region->constant_name);
	thread->counters.fast.unfilled = NULL;
	return leave(0);
}

STEP compare_name(struct pc_thread *thread, const char *name)
{
	struct pc_record *region = thread->cursor->open;

	return pc_record_is_named(region, name) ? end_from_samples(thread, region)
	                                        : end_with_rows(thread, name);
}

PC_HOT int sample_end(struct pc_thread *thread, const char *name, int64_t now_ns)
{
	struct pc_fast_read *fast = &thread->counters.fast;

	if (!thread->cursor || !pc_sample_clock(fast, PC_ENDING, now_ns))
		return end_slowly(thread, name);

	struct pc_record *region = thread->cursor->open;
	if (fast->unfilled != region->start)
		return end_with_rows(thread, name);
	return region->constant_name == name ? end_from_samples(thread, region)
	                                     : compare_name(thread, name);
}

int pc_region_end(const char *name)
{
	struct pc_thread *thread = pc_self;

	if (__builtin_expect(pc_entry.frame, 0))
		return prepare_then(pc_region_end, name, PC_FRAME);

	pc_entry_mark(PC_ENTRY_END);
	if (!pc_sample_counters(&thread->counters.fast, PC_ENDING))
		return end_slowly(thread, name);
	return read_clock_then(thread, name, sample_end);
}
