/* What a meter reads, and how differences of it become values. */
#pragma once

#include <pcclient.h>

#include "proto/base.h"
#include "proto/bounds.h"

/*
 * One event at one moment. The times are kept as what did not happen, because those stand still
 * while the event counts, and so can be read without a clock.
 *
 * Samples come in rows. The first of a row has the wall clock as its value, and the events follow.
 */
struct pc_sample {
	int64_t value;
	int64_t away_ns; /* wall time, less the time that the event was wanted */
	int64_t lost_ns; /* time that it was wanted, but had no counter */
};

enum {
	PC_ROW_MAX = 1 + PC_EVENTS_MAX,
};

/* Adds "to" less "from" to each of a row's samples. */
static inline void pc_row_add_difference(struct pc_sample *row, const struct pc_sample *from,
                                         const struct pc_sample *to, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		row[i].value += to[i].value - from[i].value;
		row[i].away_ns += to[i].away_ns - from[i].away_ns;
		row[i].lost_ns += to[i].lost_ns - from[i].lost_ns;
	}
}

/* Scales a difference up to the whole of its time. False if the event never had a counter. */
bool pc_sample_scale(const struct pc_sample *difference, int64_t wall_ns, int64_t *ret);

/*
 * Fills in a value that describes an event, from a difference. gap is why some of it is known to
 * be missing, or NULL.
 */
void pc_value_measure(struct pc_value *value, const struct pc_sample *difference, int64_t wall_ns,
                      const char *gap);

void pc_value_withhold(struct pc_value *value, const char *reason);
