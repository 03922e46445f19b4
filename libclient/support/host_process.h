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

/* getpid() without a system call, to tell a handle that came through fork(). */
pid_t pc_process_id(void);

/* A copy that lasts for ever. Equal texts share one. On failure it is pc_no_memory_text. */
const char *pc_intern(const char *text);
extern const char pc_no_memory_text[];
