/* The events that this process has had forwarded, by the numbers of their descriptors. */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "proto/base.h"

/*
 * perf_event_open, with its result in *ret and errno. Returns false if there is no daemon to ask,
 * as on a node without pcd. The call is then the kernel's to answer.
 */
bool events_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
                 unsigned long flags, long *ret);

/* Call before any descriptor is closed. */
void events_note_close(int fd);

/*
 * What prctl() does to the events that this thread has opened. The kernel leaves out the forwarded
 * ones, which it takes for the daemon's.
 */
void events_switch_own(bool enables);
