/* Closing many descriptors at once, for which glibc has functions only from 2.34 on. */
#pragma once

#include <dirent.h>
#include <limits.h>
#include <sys/syscall.h>

#include "proto/base.h"

/* Closes the descriptors from first to last, both included. Returns 0 or -errno. */
static inline int pc_close_range(int first, int last)
{
	if (syscall(__NR_close_range, first, last, 0) == 0)
		return 0;

	/* A seccomp filter refuses the call if its libseccomp is too old to know the name. */
	DIR *open_fds = opendir("/proc/self/fd");
	if (!open_fds)
		return pc_errno();

	for (const struct dirent *entry; (entry = readdir(open_fds));) {
		int fd = atoi(entry->d_name);

		if (*entry->d_name != '.' && fd >= first && fd <= last && fd != dirfd(open_fds))
			close(fd);
	}
	closedir(open_fds);
	return 0;
}

/* For a new child. It aborts rather than go on with descriptors that it must not have. */
static inline void pc_close_from(int first)
{
	if (pc_close_range(first, INT_MAX) < 0)
		abort();
}
