/* Mapping the pages of a thread's own events, and what a slow read does with them. */
#pragma once

#include "libclient/counters/self_counters.h"

#define FOR_EACH_FD(fd, set)                                                          \
	for (uint64_t left_ = (set), fd; left_ && ((fd) = __builtin_ctzll(left_), 1); \
	     left_ &= left_ - 1)

/*
 * Maps what it can. Pages count against a small allowance of locked memory, so that may be nothing.
 * Set counters->software.fd and shows_faults first, if some descriptor shows changes.
 */
void pc_pages_map(struct pc_self_counters *counters, bool has_software_page);
void pc_pages_unmap(struct pc_self_counters *counters);

/* Makes the next page fault show in the software page. Its descriptor must be intact. */
bool pc_pages_await_fault(const struct pc_self_counters *counters);

/* The hardware counters and the clock at one moment. */
struct pc_pages_reading {
	int64_t clock_ns;
	uint64_t running; /* the descriptors that were read; none, unless that covers all their
	                     events */
	struct pc_part parts[PC_EVENTS_MAX]; /* with the time enabled as at clock 0 */
};

/* Stop fast reads first. Without may_read_counters, it reads only the clock. */
void pc_pages_read(struct pc_self_counters *counters, bool may_read_counters,
                   struct pc_pages_reading *ret);

/* Lets fast reads go on from that reading, unless something rules them out. */
void pc_pages_start_fast_reads(struct pc_self_counters *counters, uint64_t running);
