/* What a program reads from its own counters, and how differences of it become values. */
#pragma once

#include <pcclient.h>

#include "proto/base.h"
#include "proto/bounds.h"

/*
 * One event at one moment. The times are kept as what did not happen, because those stand still
 * while the event counts, and so can be read without a clock.
 *
 * Readings come in rows. The first of a row has the wall clock as its value, and the events follow.
 */
struct pc_counter_reading {
	int64_t value;
	int64_t away_ns; /* wall time, less the time that the event was wanted */
	int64_t lost_ns; /* time that it was wanted, but had no counter */
};

/* What pcd has made of the time that an event missed, where pcd does the counting. It adds up. */
struct pc_daemon_estimate {
	double filled_in, squared_margin, slices;
};

enum {
	PC_ROW_MAX = 1 + PC_EVENTS_MAX,
};

static inline void pc_counter_reading_add_difference(struct pc_counter_reading *reading,
                                                     const struct pc_counter_reading *from,
                                                     const struct pc_counter_reading *to)
{
	reading->value += to->value - from->value;
	reading->away_ns += to->away_ns - from->away_ns;
	reading->lost_ns += to->lost_ns - from->lost_ns;
}

/*
 * Moves the start of a measurement from counters that were lost to those that replace them. What
 * the old ones had counted by their last row is kept. That row may be older than the start, if the
 * start came from the pages.
 */
static inline void pc_row_carry_over(struct pc_counter_reading *start,
                                     const struct pc_counter_reading *last,
                                     const struct pc_counter_reading *now, size_t n_events)
{
	for (size_t i = 0; i <= n_events; i++) {
		int64_t kept = last[i].value > start[i].value ? last[i].value - start[i].value : 0;

		start[i] = now[i];
		start[i].value -= kept;
	}
}

/* Why a stretch of counting is missing, after which it went on. Region tables hold these numbers.
 */
enum pc_gap {
	PC_GAP_NONE,
	PC_GAP_ABANDONED,
	PC_GAP_JUMP,
	PC_GAP_CLOSED,
	PC_GAP_NO_DAEMON,
	PC_GAP_NO_MEMORY,
	PC_GAP_POLLED,
};

/* NULL for none. Takes any number. */
const char *pc_gap_reason(uint32_t gap);

/* Scales a difference up to the whole of its time. False if the event never had a counter. */
bool pc_counter_reading_scale(const struct pc_counter_reading *difference, int64_t wall_ns,
                              int64_t *ret);

/*
 * Fills in a value that describes an event, from a difference. partial_reason is why some of it is
 * known to be missing, or NULL.
 */
void pc_value_measure(struct pc_value *value, const struct pc_counter_reading *difference,
                      int64_t wall_ns, const char *partial_reason);

/* For a sum whose terms take turns, and so are measured one by one. */
void pc_value_add_term(struct pc_value *sum, const struct pc_value *term);

void pc_value_withhold(struct pc_value *value, const char *reason);
