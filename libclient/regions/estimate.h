/*
 * One event of one region, from when it first misses time: an estimate that only grows, and its
 * margin. Pure arithmetic.
 *
 * All that a thread learns of the kernel's rotation is how much of each call was missed. So a slice
 * is a run of calls between two gaps. Slices form blocks, each block's missed time is filled in at
 * its own rate, and the variance comes from the differences between successive slices.
 *
 * A call that is longer than a slice hides how its counts varied, and if it keeps step with the
 * rotation, every call misses the same part. Such calls give no margin. The exception is a phase,
 * since pcd gives its events slices of random length, and has an estimate and a margin of its own.
 */
#pragma once

#include "libclient/counters/counter_reading.h"

struct pc_counted {
	int64_t value, running_ns;
};

struct pc_timed_calls {
	int64_t calls, ns;
};

/* It is part of a region table, so its layout is fixed. */
struct pc_estimate {
	int64_t values[2]; /* like the rows of totals, by the parity of the calls */

	/* The rest gives the margin. A reader may see it a call ahead. */
	int64_t excess;       /* by which the value is too high, in order not to go backwards */
	int64_t settled;      /* what earlier blocks, and pcd, have filled in */
	int64_t from_daemon;  /* pcd's part of that */
	double daemon_margin; /* of that part, squared */
	double variance;      /* of earlier blocks */
	int64_t slices;

	struct pc_counted block, last_block, slice, last_slice;
	int64_t block_lost_ns;
	int32_t block_slices;
	uint32_t is_unfilled; /* it has seen too little to go by */
	double block_squares;

	int64_t running_ns, sampled_ns;        /* all, and that of calls that support a margin */
	struct pc_timed_calls counted, missed; /* the calls that were wholly so */
};

/* Before the first call that misses time, with the sums so far. */
void pc_estimate_begin(struct pc_estimate *estimate, const struct pc_counter_reading *sum,
                       int64_t wall_ns, uint64_t calls);

/* by_daemon is how pcd's own estimate has grown during the call, or all zero. */
void pc_estimate_add_call(struct pc_estimate *estimate, const struct pc_counter_reading *call,
                          int64_t wall_ns, const struct pc_daemon_estimate *by_daemon);

/* The same call by itself, for the least and the most of one. False if it had no counter. */
bool pc_estimate_one_call(const struct pc_counter_reading *call, int64_t wall_ns,
                          const struct pc_daemon_estimate *by_daemon, int64_t *ret);

/* Sets the value for when the region has this many calls, whose raw counts add up to sum. */
void pc_estimate_publish(struct pc_estimate *estimate, int64_t sum, uint64_t calls);

/* Improves a value that pc_value_measure() has made of those sums. Takes any numbers. */
void pc_estimate_apply(const struct pc_estimate *estimate, const struct pc_counter_reading *sum,
                       uint64_t calls, struct pc_value *value);
