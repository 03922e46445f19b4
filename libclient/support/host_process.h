/* Living inside someone else's process, which may fork. */
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include "proto/base.h"

/* Other models cost a call on each use, and that call may allocate. */
#define PC_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* The process is pcctl, whose user would sooner wait for the daemon, and can press Ctrl-C. */
extern bool pc_host_is_pcctl;

/* Zeroed memory that is zero again in a forked child, however it was forked. NULL if none. */
void *pc_alloc_unforked(size_t size);

/* It points at 0 until the id has been learnt, and again in a forked child. */
extern __attribute__((visibility("hidden"))) _Atomic pid_t *_Atomic pc_known_pid;
pid_t pc_learn_process_id(void);

/* getpid() without a system call, to tell a handle that came through fork(). */
static inline pid_t pc_process_id(void)
{
	pid_t known = *pc_known_pid;

	return known ? known : pc_learn_process_id();
}

/* A copy that lasts for ever. Equal texts share one. On failure it is pc_no_memory_text. */
const char *pc_intern(const char *text);
extern const char pc_no_memory_text[];

/* Whether this very address is such a copy. */
bool pc_is_interned(const char *text);
