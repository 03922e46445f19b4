#include "libclient/regions/thread.h"

#include <sys/mman.h>

#include "libclient/regions/report_file.h"

enum {
	PAIRS_TIMED = 3,
};

static struct pc_thread not_yet, no_longer;

PC_THREAD_LOCAL struct pc_thread *pc_self = &not_yet;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;

static void on_thread_exit(void *data)
{
	PC_INSIDE;
	struct pc_thread *thread = data;

	/* Wait a round, so that regions in the program's own destructors still count. */
	if (thread->exit_rounds++ == 0) {
		pthread_setspecific(exit_key, thread);
		return;
	}
	pc_self = &no_longer;
	if (thread->task)
		pc_thread_switch_out(thread);
	pc_cursor_close(&thread->own);
	pc_self_counters_close(&thread->counters);
	munmap(thread, sizeof(*thread));
}

static void create_key(void)
{
	pthread_key_create(&exit_key, on_thread_exit);
}

/* Here, because every use of regions links this file, even from the static library. */
__attribute__((destructor(101))) static void on_process_exit(void)
{
	pc_report_file_write();
}

int pc_thread_alloc(void)
{
	if (pc_self == &no_longer)
		return pc_fail(-ESRCH, "this thread has exited, and counts no more regions");
	if (pc_self != &not_yet)
		return 0;

	PC_INSIDE;
	struct pc_thread *thread = pc_alloc_unforked(sizeof(*thread));
	if (!thread)
		return pc_fail_no_memory();
	/* Any page fault that it causes should come now, not inside a region. */
	memset(thread, 0, sizeof(*thread));
	pthread_once(&once, create_key);
	pthread_setspecific(exit_key, thread);
	pc_self = thread;
	return 0;
}

struct pc_cursor *pc_thread_running(struct pc_thread *thread)
{
	return thread->task ? &thread->task->cursor : &thread->own;
}

void pc_thread_switch_out(struct pc_thread *thread)
{
	struct pc_cursor *cursor = pc_thread_running(thread);

	if (cursor->open != cursor->root)
		pc_cursor_read(cursor, &thread->counters, cursor->root->start, PC_ENDING);
	if (thread->task)
		thread->task->is_running = false;
	thread->cursor = NULL;
}

bool pc_thread_settle_entry(uintptr_t frame)
{
	if (!pc_entry.frame)
		return true;
	if (!pc_entry_was_abandoned(frame))
		return false;

	struct pc_thread *thread = pc_self;
	struct pc_cursor *cursor = pc_thread_running(thread);
	enum pc_entry_kind kind = pc_entry_kind();

	pc_entry.frame = 0;
	PC_INSIDE;
	pc_app_forget_read();
	pc_fast_read_fill(&thread->counters.fast);

	/* An end that was cut short has either happened or not, and needs nothing. */
	if (kind == PC_ENTRY_OTHER) {
		pc_cursor_note_gap_in_open(cursor, cursor->open, PC_GAP_JUMP);
	} else if (kind == PC_ENTRY_BEGIN && cursor->root && cursor->open != thread->begun_in) {
		pc_cursor_note_gap(cursor, cursor->open, PC_GAP_JUMP);
		pc_cursor_read_slowly(cursor, &thread->counters, cursor->open->start, PC_BEGINNING);
	}
	return true;
}

void pc_thread_note_skipped(const char *name)
{
	/* That is a wrapper which the library has called, and so is none of the program's work. */
	if (pc_is_in_slow_path())
		return;

	PC_INSIDE;
	struct pc_cursor *cursor = pc_thread_running(pc_self);
	if (cursor->root)
		pc_cursor_note_skipped(cursor, name);
}

/* Timed once in a process. An application counter's function is not called just for this. */
static uint64_t time_of_pair(struct pc_thread *thread, const struct pc_cursor *cursor)
{
	static _Atomic uint64_t known_ns;
	uint64_t least_ns = UINT64_MAX;

	if (known_ns || thread->counters.has_app_counters || thread->counters.outage)
		return known_ns;
	for (int round = 0; round < PAIRS_TIMED; round++) {
		uint64_t start_ns = pc_now_ns();

		pc_cursor_read(cursor, &thread->counters, thread->now, PC_BEGINNING);
		pc_cursor_read(cursor, &thread->counters, thread->now, PC_ENDING);
		uint64_t ns = pc_now_ns() - start_ns;
		least_ns = ns < least_ns ? ns : least_ns;
	}
	known_ns = least_ns;
	return least_ns;
}

static int open_what_is_missing(struct pc_shm_writer *writer)
{
	PC_INSIDE;

	int r = pc_thread_alloc();
	if (r < 0)
		return r;

	struct pc_thread *thread = pc_self;
	struct pc_cursor *cursor = pc_thread_running(thread);
	if (!cursor->root)
		r = pc_cursor_open(cursor, writer,
		                   thread->task ? PC_RECORD_TASKS : PC_RECORD_THREAD);
	if (r < 0)
		return r;

	if (!thread->tried_counters)
		pc_shm_writer_open_counters(writer, &thread->counters, PC_SCOPE_THREAD);
	thread->tried_counters = true;
	pc_root_clock(cursor->root, cursor->n_events)->pair_ns = time_of_pair(thread, cursor);
	return 0;
}

int pc_thread_prepare(void)
{
	struct pc_shm_writer *writer = NULL;

	int r = pc_shm_writer_get(&writer);
	if (r == 0 && !(pc_thread_running(pc_self)->root && pc_self->tried_counters))
		r = open_what_is_missing(writer);
	if (r < 0)
		return r;

	struct pc_thread *thread = pc_self;
	pc_cursor_note_counters(pc_thread_running(thread), &thread->counters);
	thread->cursor = pc_thread_running(thread);
	return 0;
}
