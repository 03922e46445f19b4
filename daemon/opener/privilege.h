/* Giving up root. The functions that can fail return 0 or -errno. */
#pragma once

#include <sys/types.h>

#include "proto/base.h"

struct identity {
	uid_t uid;
	gid_t gid;
};

/* Whether this process is a root that the kernel lets count anything. */
bool privilege_is_root(void);

/* Whether the task with this /proc folder is in a user namespace. */
bool privilege_is_namespaced(int task);

/* Becomes user, with the least that lets it count everything on this kernel. */
int privilege_keep_counting(const struct identity *user);

/* Becomes user, with no capability, but goes on opening files as root, their owner. */
int privilege_keep_reading(const struct identity *user);

/* Becomes user, unless that is NULL, with no capability and no way to gain one. */
int privilege_drop_all(const struct identity *user);
