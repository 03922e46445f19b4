/*
 * These read a list of events inside the program, each in the cheapest way that is open to it:
 * from its mapped page, with one read() for its group, from the program's own counter, or else by
 * asking the daemon. If the pages will do for all of them, later reads can be fast ones: see
 * fast_read.h. The struct holds no memory of its own, so a forked child can simply forget one.
 *
 * Counting has an outage when the program closes the descriptors, or the daemon does not answer.
 * The values then stand still, until the reader calls pc_self_counters_resume().
 */
#pragma once

#include "libclient/counters/app_counters.h"
#include "libclient/counters/fast_read.h"
#include "libclient/requests/channel.h"

/* Descriptors first to first + count - 1. */
struct pc_exported_group {
	uint8_t first;
	uint8_t count;
};

struct pc_counters_request {
	const char *events; /* must last as long as the counters */
	enum pc_scope scope;
	bool stays_enabled; /* but for pc_self_counters_pause(), so a session may count through them
	                     */
	size_t n_events;    /* that the list must come to, or 0 */
};

/*
 * The page that shows whether a group of software events has changed: see Descriptor.shows. While
 * it has this version, the group's parts are current. While it has this lock, the thread has kept
 * running since the last row. Each is taken from the page before what it vouches for is read, and
 * stored after that, so that neither the kernel nor a jump out of a signal handler can slip
 * between.
 */
struct pc_software_page {
	pc_mmap_page *page; /* NULL if there is none */
	bool shows_faults;
	uint8_t fd;
	uint32_t lock;
	uint64_t version; /* or 0 */
	int64_t read_ns;  /* the clock, just after the parts were read */
};

/* What one descriptor has counted. */
struct pc_part {
	int64_t value, enabled_ns, lost_ns;
};

/* Sets of descriptors, and of events, have a bit for each. */
struct pc_self_counters {
	struct pc_fast_read fast;
	bool is_all_mapped; /* so most reads can be fast ones */
	size_t n_events;

	struct pc_counters_request request;
	pid_t pid;
	bool is_open;
	bool is_disabled;
	const char *partial_reason; /* why all values are missing something, or NULL */
	enum pc_gap outage;
	uint64_t next_try_ns;
	uint64_t last_event_id; /* if it has had hardware events: tells the daemon which to replace
	                         */

	size_t n_groups;
	struct pc_exported_group groups[PC_EVENTS_MAX];
	size_t n_fds;
	struct pc_own_fd fds[PC_EVENTS_MAX];
	uint8_t event_of_fd[PC_EVENTS_MAX];

	/* For presets that are sums, and for hybrid CPUs, an event has several descriptors. */
	bool is_hybrid;
	uint64_t keeps_time;
	int32_t weights[PC_EVENTS_MAX];
	struct pc_part parts[PC_EVENTS_MAX];

	/* Descriptors on cores that cannot count their event, and events that have run there. */
	uint64_t misses, incomplete;

	/* The descriptors that take a counter, and those of them whose pages are in use. */
	uint64_t on_core, mapped;
	struct pc_source sources[PC_EVENTS_MAX];
	struct pc_software_page software;

	/* The events that are one thread's CPU time: the clock, less its time off the CPU. */
	uint64_t clocks;
	int64_t off_cpu_ns[PC_EVENTS_MAX];

	/* The last events may be further terms of sums that take turns: see Count.term_of. */
	size_t n_listed;
	uint8_t term_of[PC_EVENTS_MAX];

	uint64_t session; /* the daemon's, when it does the counting */
	struct pc_channel channel;
	struct pc_daemon_estimate *estimates; /* where each read leaves the daemon's, or NULL */

	bool has_app_counters;
	struct pc_counter *app_counters[PC_EVENTS_MAX];
	struct pc_increments *increments;

	/* Of events with no descriptor. They have the time enabled in away_ns. */
	struct pc_counter_reading latest[PC_EVENTS_MAX];
	struct pc_value events[PC_EVENTS_MAX]; /* each as it is before counting; the texts last */
};

static inline uint64_t pc_group_fds(const struct pc_exported_group *group)
{
	return UINT64_MAX >> (64 - group->count) << group->first;
}

/*
 * The struct must be zeroed. The thread is the caller's. After a failure it must still be closed,
 * and can be read: it has only the clock, and its outage or its partial_reason says why.
 */
int pc_self_counters_open(struct pc_self_counters *counters, struct pc_counters_request request);
void pc_self_counters_close(struct pc_self_counters *counters);

/* Instead of that, for a list of no events. */
void pc_self_counters_open_none(struct pc_self_counters *counters);

/*
 * For the counted thread, in an outage. Returns whether it tried to end it, which it does not do at
 * every call. If so, later rows do not go on from earlier ones: see pc_row_carry_over().
 */
bool pc_self_counters_resume(struct pc_self_counters *counters);

/* Takes a thread's events off the counters or puts them back. */
void pc_self_counters_enable(struct pc_self_counters *counters, bool enabled);

/* The same for one that otherwise stays enabled, from its own thread. */
void pc_self_counters_pause(struct pc_self_counters *counters, bool is_paused);

/* For any thread. A failure begins an outage. */
void pc_self_counters_read_slowly(struct pc_self_counters *counters, struct pc_counter_reading *row,
                                  enum pc_moment edge, bool is_own_thread);

/* Makes the next read of software events a read(), whatever their page shows. */
void pc_self_counters_doubt_software(struct pc_self_counters *counters);

/* The clock that a row of these counters has. */
static inline int64_t pc_self_counters_now(const struct pc_self_counters *counters)
{
	return pc_clock_ns(counters->fast.ns_per_stamp);
}
