/*
 * These read a list of events inside the program, each in the cheapest way that is open to it:
 * from its mapped page, with one read() for its group, from the program's own counter, or else by
 * asking the daemon. The struct holds no memory of its own, so a forked child can simply forget
 * one.
 *
 * Counting has an outage when the program closes the descriptors, or the daemon does not answer.
 * The values then stand still, until the reader calls pc_self_counters_resume().
 */
#pragma once

#include "libclient/counters/app_counters.h"
#include "libclient/counters/mmap_page.h"
#include "libclient/requests/channel.h"

/* Descriptors first to first + count - 1. */
struct pc_exported_group {
	uint8_t first;
	uint8_t count;
	bool is_mapped;
};

struct pc_counters_request {
	const char *events; /* must last as long as the counters */
	enum pc_scope scope;
	bool stays_enabled; /* but for pc_self_counters_pause(), so a session may count through them
	                     */
	size_t n_events;    /* that the list must come to, or 0 */
};

struct pc_self_counters {
	bool is_all_mapped;
	size_t n_events;
	struct pc_mapped mapped;

	struct pc_counters_request request;
	pid_t pid;
	bool is_open;
	bool has_hardware;          /* among its descriptors */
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

	/* See may_use() in read.c. The times are differences of pc_time_stamp(). */
	uint64_t last_used, time_of_syscall;
	uint64_t unchecked; /* a bit for each group */

	/* For presets that are sums, and for hybrid CPUs, an event has several descriptors. */
	bool has_sums;
	uint64_t keeps_time;
	int64_t weights[PC_EVENTS_MAX];
	struct pc_counter_reading parts[PC_EVENTS_MAX];

	/* Descriptors on cores that cannot count their event, and events that have run there. */
	uint64_t misses, incomplete;

	/* The last events may be further terms of sums that take turns: see Count.term_of. */
	size_t n_listed;
	uint8_t term_of[PC_EVENTS_MAX];

	uint64_t session; /* the daemon's, when it does the counting */
	struct pc_channel channel;

	bool has_app_counters;
	struct pc_counter *app_counters[PC_EVENTS_MAX];
	struct pc_increments *increments;

	struct pc_counter_reading latest[PC_ROW_MAX]; /* what stands in if a read fails */
	struct pc_value events[PC_EVENTS_MAX]; /* each as it is before counting; the texts last */
};

/*
 * The struct must be zeroed. The thread is the caller's. After a failure it must still be closed,
 * and can be read: it has only the clock, and its outage or its partial_reason says why.
 */
int pc_self_counters_open(struct pc_self_counters *counters, struct pc_counters_request request);
void pc_self_counters_close(struct pc_self_counters *counters);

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
                                  enum pc_edge edge, bool is_own_thread);

/* The clock that a row of these counters has. */
static inline int64_t pc_self_counters_now(const struct pc_self_counters *counters)
{
	return counters->mapped.end > counters->mapped.events ? pc_mapped_now(&counters->mapped)
	                                                      : (int64_t)pc_now_ns();
}

/* Such counters need one system call and no clock to bring latest up to date. */
static inline bool pc_self_counters_is_lone_group(const struct pc_self_counters *counters)
{
	return counters->n_groups == 1 && !counters->groups->is_mapped && !counters->has_sums &&
	       !counters->has_app_counters;
}

void pc_self_counters_read_lone_group(struct pc_self_counters *counters);
