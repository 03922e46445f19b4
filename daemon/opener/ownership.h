/*
 * Whether a target is the client's own. The kernel checks nothing for a caller as capable as
 * the opener, so its rule for plain users is rebuilt here. The checks return 0 or -errno.
 */
#pragma once

#include "daemon/opener/request.h"

/* Opens /proc/PID/task, or with an entry, that of /proc/PID/task/TID. */
int ownership_open_proc(pid_t pid, pid_t tid, const char *entry);

/* task is an open /proc/PID/task/TID. A task that is gone or exiting gives -ESRCH. */
int ownership_check_task(const struct client *client, int task, struct opener_reply *reply);

int ownership_check_cgroup(const struct client *client, int cgroup, struct opener_reply *reply);
