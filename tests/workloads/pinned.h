/* A user-mode counter that is opened behind the daemon's back, and that nothing can displace. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline int open_pinned(uint32_t type, uint64_t config, int pid, int cpu)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
		                        .type = type,
		                        .config = config,
		                        .pinned = 1,
		                        .exclude_kernel = 1,
		                        .exclude_hv = 1 };

	return (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0);
}
