/* Users, and the processes that they have. */
#pragma once

#include <sys/types.h>

#include "proto/base.h"
#include "proto/bounds.h"

/* By name or by number. */
int user_find(const char *user, uid_t *ret);

struct user_processes {
	pid_t pids[PC_PIDS_MAX];
	size_t count;
	size_t n_protected; /* that were left out */
};

/*
 * Those that run now, but for this one and the kernel's threads. With only_traceable, it leaves out
 * those that the kernel protects from the caller, such as ssh-agent.
 */
int user_list_processes(uid_t uid, bool only_traceable, struct user_processes *ret);
