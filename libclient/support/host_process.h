/*
 * Living inside someone else's process: being forked, and being called back by its wrappers of
 * malloc() or read().
 */
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include "proto/base.h"

/* Other models cost a call on each use, and that call may allocate. */
#define PC_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/*
 * Set while this thread is inside the library. A region that begins or ends meanwhile comes from
 * a wrapper or a signal handler that interrupted us, and is skipped.
 */
extern PC_THREAD_LOCAL bool pc_is_inside;

struct pc_visit {
	bool was_inside;
	int saved_errno;
	int cancel_state;
};

static inline struct pc_visit pc_enter(void)
{
	struct pc_visit visit = { pc_is_inside, errno, 0 };

	pc_is_inside = true;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &visit.cancel_state);
	/* The compiler believes that malloc() cannot look at our variables. A wrapper of it does.
	 */
	__asm__ volatile("" ::: "memory");
	return visit;
}

static inline void pc_leave_at_exit(const struct pc_visit *visit)
{
	__asm__ volatile("" ::: "memory");
	pc_is_inside = visit->was_inside;
	errno = visit->saved_errno;
	pthread_setcancelstate(visit->cancel_state, NULL);
}

/* Marks the thread as inside until the end of the block, keeps the program's errno, and puts off
 * any cancellation, which could leave a lock held. */
#define PC_INSIDE PC_AUTO(pc_leave) const struct pc_visit visit_ = pc_enter()

/* Zeroed memory that is zero again in a forked child, however it was forked. NULL if none. */
void *pc_alloc_unforked(size_t size);

/* getpid() without a system call, to tell a handle that came through fork(). */
pid_t pc_process_id(void);

/*
 * Takes a descriptor that a forked child should not keep, and returns its new number. That is far
 * from the low ones, which a program may close behind our back and then use for something else.
 */
int pc_fd_adopt(int fd);
void pc_fd_disown(int fd);

/* A copy that lasts for ever. Equal texts share one. On failure it is pc_no_memory_text. */
const char *pc_intern(const char *text);
extern const char pc_no_memory_text[];
