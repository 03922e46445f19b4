/*
 * A call of the library can be interrupted by the program's own code: a signal handler, or a
 * wrapper of malloc() or read(). That code may call the library again, or jump away and never come
 * back.
 *
 * A slow path prevents what it can, with PC_INSIDE. A hot path cannot afford the system calls, so
 * it only marks where on the stack it began. A call that finds a mark then works out whether the
 * marked call is still under way.
 */
#pragma once

#include <signal.h>

#include "libclient/support/host_process.h"

/* What the marked call was doing. It is kept in the low bits of the frame's address. */
enum pc_entry_kind {
	PC_ENTRY_BEGIN,
	PC_ENTRY_END,
	PC_ENTRY_OTHER,
	PC_ENTRY_SLOW, /* has no frame */
};

struct pc_entry {
	uintptr_t frame; /* 0 while the thread is outside the library */
	const void *return_address;
};

extern PC_THREAD_LOCAL struct pc_entry pc_entry;

/* The stack pointer as it was when the current function was called. */
#define PC_FRAME ((uintptr_t)__builtin_dwarf_cfa())

PC_HOT void pc_entry_mark(enum pc_entry_kind kind)
{
#ifdef __x86_64__ /* elsewhere it is in a register, and so can prove nothing */
	pc_entry.return_address = __builtin_return_address(0);
#endif
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	pc_entry.frame = PC_FRAME + kind;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
}

PC_HOT void pc_entry_restore_at_exit(const uintptr_t *frame)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	pc_entry.frame = *frame;
}

PC_HOT uintptr_t pc_entry_mark_unless_marked(void)
{
	uintptr_t before = pc_entry.frame;

	if (!before)
		pc_entry_mark(PC_ENTRY_OTHER);
	return before;
}

/* Marks the thread until the end of the block. */
#define PC_INSIDE_BRIEFLY \
	PC_AUTO(pc_entry_restore) const uintptr_t entry_ = pc_entry_mark_unless_marked()

static inline enum pc_entry_kind pc_entry_kind(void)
{
	return (enum pc_entry_kind)(pc_entry.frame & PC_ENTRY_SLOW);
}

/*
 * Whether the marked call will never return, as seen from a call with this PC_FRAME. It says so
 * only where the stack proves it.
 */
bool pc_entry_was_abandoned(uintptr_t frame);

/* With signals held, only the library's own calls of a wrapper can lead back into it. */
static inline bool pc_is_in_slow_path(void)
{
	return pc_entry.frame == PC_ENTRY_SLOW;
}

struct pc_visit {
	uintptr_t frame;
	int saved_errno;
	int cancel_state;
};

struct pc_visit pc_enter(void);
void pc_leave_at_exit(const struct pc_visit *visit);

/*
 * Until the end of the block, this keeps the program's errno, and puts off cancellation and
 * signals. A thread that ended there, or jumped away, could leave a lock held or a reply unread.
 */
#define PC_INSIDE PC_AUTO(pc_leave) const struct pc_visit visit_ = pc_enter()

/*
 * Call inside PC_INSIDE, before a wait or a write that may take long. Signals that have no handler
 * then get through, so the program can be ended as usual. Those that our own write raises do not.
 */
void pc_prepare_to_block(void);
