/*
 * The hot path. It is cut into functions that end by calling the next, so that saving and
 * restoring registers happens outside the stretch between a region's two reads.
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

STEP read_start_slowly(struct pc_thread *thread, struct pc_record *region)
{
	pc_cursor_read_slowly(thread->cursor, &thread->counters, region->start, PC_BEGINNING);
	return leave(0);
}

STEP read_start(struct pc_thread *thread, struct pc_record *region)
{
	if (thread->counters.is_all_mapped &&
	    pc_mapped_try(&thread->counters.mapped, region->start, PC_BEGINNING))
		return leave(0);
	return read_start_slowly(thread, region);
}

STEP begin_unexpected(struct pc_thread *thread, const char *name)
{
	int r = pc_cursor_enter(thread->cursor, name);

	return r < 0 ? leave(r) : read_start(thread, thread->cursor->open);
}

int pc_region_begin(const char *name)
{
	struct pc_thread *thread = pc_self;

	if (__builtin_expect(!thread->cursor || pc_entry.frame, 0))
		return prepare_then(pc_region_begin, name, PC_FRAME);

	thread->begun_in = thread->cursor->open;
	pc_entry_mark(PC_ENTRY_BEGIN);
	struct pc_record *region = pc_cursor_enter_expected(thread->cursor, name);
	return region ? read_start(thread, region) : begin_unexpected(thread, name);
}

STEP record_end(struct pc_thread *thread, const char *name)
{
	return leave(pc_cursor_end(thread->cursor, name, thread->now));
}

STEP end_slowly(struct pc_thread *thread, const char *name)
{
	pc_cursor_read_slowly(thread->cursor, &thread->counters, thread->now, PC_ENDING);
	return record_end(thread, name);
}

int pc_region_end(const char *name)
{
	struct pc_thread *thread = pc_self;

	if (__builtin_expect(!thread->cursor || pc_entry.frame, 0))
		return prepare_then(pc_region_end, name, PC_FRAME);

	pc_entry_mark(PC_ENTRY_END);
	if (thread->counters.is_all_mapped &&
	    pc_mapped_try(&thread->counters.mapped, thread->now, PC_ENDING))
		return record_end(thread, name);
	return end_slowly(thread, name);
}
