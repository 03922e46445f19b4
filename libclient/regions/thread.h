/* What each thread keeps for its regions. */
#pragma once

#include "libclient/regions/call_tree.h"
#include "libclient/support/reentry.h"

struct pc_task {
	struct pc_cursor cursor; /* opened by its first region */
	pid_t pid;
	_Atomic bool is_running;
};

/* All zero in a forked child, which therefore starts afresh. */
struct pc_thread {
	struct pc_cursor
		*cursor; /* the running task's or the thread's own; NULL until all is ready */
	const struct pc_record *begun_in; /* what was open when the last begin was called */
	struct pc_self_counters counters;
	struct pc_counter_reading now[PC_ROW_MAX];
	bool tried_counters;

	struct pc_task *task; /* NULL while the thread runs its own code */
	struct pc_cursor own;
	unsigned exit_rounds;
};

/* Never NULL: until it has its own, a thread shares one that is empty. */
extern PC_THREAD_LOCAL struct pc_thread *pc_self;

/* Gives the thread its own pc_self. */
int pc_thread_alloc(void);

/* Sets pc_self->cursor. A thread that cannot count still has its calls and wall time. */
int pc_thread_prepare(void);

/*
 * For a call with this PC_FRAME. Returns false if it has interrupted another call of the library.
 * If a signal handler has jumped out of the last call, it mends what that left half done.
 */
bool pc_thread_settle_entry(uintptr_t frame);

/* For a begin that has interrupted another call. */
void pc_thread_note_skipped(const char *name);

/* The cursor of whatever the thread is running, opened or not. */
struct pc_cursor *pc_thread_running(struct pc_thread *thread);

/* Stops counting for whatever the thread is running. See task.c. */
void pc_thread_switch_out(struct pc_thread *thread);
