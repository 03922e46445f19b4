/* perf_event_open as other people's programs call it. */
#pragma once

#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "proto/perf_abi.h"

static inline int perf_event_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
                                  unsigned long flags)
{
	return (int)syscall(SYS_perf_event_open, attr, pid, cpu, group_fd, flags);
}

static inline struct perf_event_attr user_event(uint32_t type, uint64_t config)
{
	return (struct perf_event_attr){ .size = sizeof(struct perf_event_attr),
		                         .type = type,
		                         .config = config,
		                         .exclude_kernel = 1,
		                         .exclude_hv = 1 };
}

static inline const char *errno_name(int error)
{
	static const char *const names[] = {
		[EPERM] = "EPERM",   [ENOENT] = "ENOENT",         [ESRCH] = "ESRCH",
		[E2BIG] = "E2BIG",   [EBADF] = "EBADF",           [EACCES] = "EACCES",
		[EFAULT] = "EFAULT", [ENODEV] = "ENODEV",         [EINVAL] = "EINVAL",
		[EMFILE] = "EMFILE", [EOPNOTSUPP] = "EOPNOTSUPP",
	};

	return (size_t)error < PC_LENGTH(names) && names[error] ? names[error] : "other";
}
