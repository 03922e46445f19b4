/*
 * A meter reads a list of events inside the program, each in the cheapest way that is open to it:
 * from its mapped page, with one read() for its group, from the program's own counter, or else by
 * asking the daemon. It holds no memory of its own, so a forked child can simply forget one.
 */
#pragma once

#include "libclient/counters/app_counters.h"
#include "libclient/counters/mmap_page.h"
#include "libclient/requests/channel.h"

/* Descriptors first to first + count - 1. */
struct pc_lent_group {
	uint8_t first;
	uint8_t count;
	bool is_mapped;
};

struct pc_meter {
	bool is_all_mapped;
	size_t n_events;
	struct pc_mapped mapped;

	pid_t pid;
	bool stays_enabled; /* until its thread ends, but for pc_meter_pause() */
	bool has_hardware;  /* among its descriptors */
	const char *gap;    /* why values have been missing something, or NULL */
	bool is_broken;     /* and will stand still from now on */

	size_t n_groups;
	struct pc_lent_group groups[PC_EVENTS_MAX];
	size_t n_fds;
	int fds[PC_EVENTS_MAX];
	uint8_t event_of_fd[PC_EVENTS_MAX];
	uint64_t ids[PC_EVENTS_MAX]; /* the kernel's, which tell if a descriptor is still ours */

	/* For presets that are sums, and for hybrid CPUs, an event has several descriptors. */
	bool has_sums;
	uint64_t keeps_time;
	int64_t weights[PC_EVENTS_MAX];
	struct pc_sample parts[PC_EVENTS_MAX];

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

	struct pc_sample latest[PC_ROW_MAX];   /* what stands in if a read fails */
	struct pc_value events[PC_EVENTS_MAX]; /* each as it is before counting; the texts last */
};

/*
 * The meter must be zeroed, and is left so on failure. A thread's meter is the caller's. One that
 * stays enabled may also count for a session on its process.
 */
int pc_meter_open(struct pc_meter *meter, const char *events, enum pc_scope scope,
                  bool stays_enabled);
void pc_meter_close(struct pc_meter *meter);

/* Takes a thread's events off the counters or puts them back. */
void pc_meter_enable(const struct pc_meter *meter, bool enabled);

/* The same for one that otherwise stays enabled, from its own thread. */
void pc_meter_pause(const struct pc_meter *meter, bool is_paused);

/* For any thread. A failure sets the meter's gap, and repeats the last values. */
void pc_meter_read_slowly(struct pc_meter *meter, struct pc_sample *row, enum pc_edge edge,
                          bool is_own_thread);

/* Such a meter needs one system call and no clock to bring latest up to date. */
static inline bool pc_meter_is_lone_group(const struct pc_meter *meter)
{
	return meter->n_groups == 1 && !meter->groups->is_mapped && !meter->has_sums &&
	       !meter->has_app_counters;
}

void pc_meter_read_lone_group(struct pc_meter *meter);

/* For the meter's own thread. */
PC_HOT void pc_meter_read(struct pc_meter *meter, struct pc_sample *row, enum pc_edge edge)
{
	if (!meter->is_all_mapped || !pc_mapped_try(&meter->mapped, row, edge))
		pc_meter_read_slowly(meter, row, edge, true);
}
