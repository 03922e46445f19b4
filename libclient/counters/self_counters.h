/*
 * These read a list of events inside the program, each in the cheapest way that is open to it:
 * from its mapped page, with one read() for its group, from the program's own counter, or else by
 * asking the daemon. The struct holds no memory of its own, so a forked child can simply forget
 * one.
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

struct pc_self_counters {
	bool is_all_mapped;
	size_t n_events;
	struct pc_mapped mapped;

	pid_t pid;
	bool stays_enabled;         /* until its thread ends, but for pc_self_counters_pause() */
	bool has_hardware;          /* among its descriptors */
	const char *partial_reason; /* why values have been missing something, or NULL */
	bool is_broken;             /* and will stand still from now on */

	size_t n_groups;
	struct pc_exported_group groups[PC_EVENTS_MAX];
	size_t n_fds;
	int fds[PC_EVENTS_MAX];
	uint8_t event_of_fd[PC_EVENTS_MAX];
	uint64_t ids[PC_EVENTS_MAX]; /* the kernel's, which tell if a descriptor is still ours */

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
 * The struct must be zeroed, and is left so on failure. The thread is the caller's. Counters that
 * stay enabled may also count for a session on their process.
 */
int pc_self_counters_open(struct pc_self_counters *counters, const char *events,
                          enum pc_scope scope, bool stays_enabled);
void pc_self_counters_close(struct pc_self_counters *counters);

/* Takes a thread's events off the counters or puts them back. */
void pc_self_counters_enable(const struct pc_self_counters *counters, bool enabled);

/* The same for one that otherwise stays enabled, from its own thread. */
void pc_self_counters_pause(const struct pc_self_counters *counters, bool is_paused);

/* For any thread. A failure sets partial_reason, and repeats the last values. */
void pc_self_counters_read_slowly(struct pc_self_counters *counters, struct pc_counter_reading *row,
                                  enum pc_edge edge, bool is_own_thread);

/* Such counters need one system call and no clock to bring latest up to date. */
static inline bool pc_self_counters_is_lone_group(const struct pc_self_counters *counters)
{
	return counters->n_groups == 1 && !counters->groups->is_mapped && !counters->has_sums &&
	       !counters->has_app_counters;
}

void pc_self_counters_read_lone_group(struct pc_self_counters *counters);

/* For the counted thread. */
PC_HOT void pc_self_counters_read(struct pc_self_counters *counters, struct pc_counter_reading *row,
                                  enum pc_edge edge)
{
	if (!counters->is_all_mapped || !pc_mapped_try(&counters->mapped, row, edge))
		pc_self_counters_read_slowly(counters, row, edge, true);
}
