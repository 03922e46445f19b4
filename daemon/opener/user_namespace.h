/*
 * The kernel keeps a process in a user namespace from the same user's processes outside. Only with
 * CAP_SYS_PTRACE could we name a namespace, so its map of uids stands for it. Two namespaces can
 * have the same map, but a process seldom has a descendant in such another one.
 */
#pragma once

#include "daemon/opener/request.h"

/* Which other processes a client in a user namespace may name, among those with its map. */
enum namespace_rule {
	ANY_PROCESS,
	ONLY_DESCENDANTS,
};

/* task is an open /proc/PID/task/TID, of the request's process. Returns 0 or -errno. */
int user_namespace_check(const struct opener_request *request, int task, enum namespace_rule rule,
                         struct opener_reply *reply);
