/*
 * Beginning and ending calls in one call tree. A path can be open only once at a
 * time, since recursion makes a longer one, so its record is its own stack frame.
 *
 * Programs repeat themselves. Each record remembers which sibling came after it last time, so
 * finding a path is usually one string comparison. Otherwise siblings form a binary tree, which
 * branches on the bits of their names' hashes.
 */
#pragma once

#include <string.h>

#include "libclient/counters/self_counters.h"
#include "libclient/regions/shm_writer.h"

/* A position in a call tree. Whoever owns it is the call tree's one writer. */
struct pc_cursor {
	struct pc_record *open; /* the innermost open region, or the root */
	struct pc_record *root;
	struct pc_shm_writer *writer;
	size_t n_events;
	size_t totals_at[2]; /* where a record's two rows of totals begin, in bytes */
};

int pc_cursor_open(struct pc_cursor *cursor, struct pc_shm_writer *writer,
                   enum pc_record_kind kind);

/* Regions that are still open stay so in the report. Accepts a cursor that was never opened. */
void pc_cursor_close(struct pc_cursor *cursor);

/* Call before a call tree is written with these counters. */
void pc_cursor_note_counters(const struct pc_cursor *cursor,
                             const struct pc_self_counters *counters);

/* The region's values are partial from now on. */
void pc_cursor_note_gap(const struct pc_cursor *cursor, struct pc_record *region, enum pc_gap gap);

/* The same for a region and all those around it. Accepts NULL. */
void pc_cursor_note_gap_in_open(const struct pc_cursor *cursor, struct pc_record *innermost,
                                enum pc_gap gap);

/* Counts a begin that could not be measured. It may interrupt any other use of the cursor. */
void pc_cursor_note_skipped(struct pc_cursor *cursor, const char *name);

/* A read that the pages alone cannot do. It leaves in the table what it learns of the counters. */
void pc_cursor_read_slowly(const struct pc_cursor *cursor, struct pc_self_counters *counters,
                           struct pc_counter_reading *row, enum pc_edge edge);

PC_HOT void pc_cursor_read(const struct pc_cursor *cursor, struct pc_self_counters *counters,
                           struct pc_counter_reading *row, enum pc_edge edge)
{
	if (!counters->is_all_mapped || !pc_mapped_try(&counters->mapped, row, edge))
		pc_cursor_read_slowly(cursor, counters, row, edge);
}

/*
 * Opens a call of a region, whose start the caller then reads the counters into. The first only
 * tries the region that is expected, and gives NULL for any other.
 */
PC_HOT struct pc_record *pc_cursor_enter_expected(struct pc_cursor *cursor, const char *name);
int pc_cursor_enter(struct pc_cursor *cursor, const char *name);

/* NULL if it has none of that name. */
struct pc_record *pc_record_child(struct pc_record *parent, const char *name);

/* now is the row that was read as the call ended. */
PC_HOT int pc_cursor_end(struct pc_cursor *cursor, const char *name,
                         const struct pc_counter_reading *now);

/* The rest is how the two inline functions work. */

int pc_cursor_end_unusually(struct pc_cursor *cursor, const char *name,
                            const struct pc_counter_reading *now);
int pc_cursor_end_multiplexed(struct pc_cursor *cursor, const struct pc_counter_reading *now);

PC_HOT struct pc_record *pc_cursor_descend(struct pc_cursor *cursor, struct pc_record *region)
{
	region->up->last_child = region;
	__atomic_store_n(&region->begun, region->begun + 1, __ATOMIC_RELAXED);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	cursor->open = region;
	return region;
}

PC_HOT struct pc_record *pc_cursor_enter_expected(struct pc_cursor *cursor, const char *name)
{
	const struct pc_record *last = cursor->open->last_child;

	if (!last || !name || strcmp(last->successor->name, name) != 0)
		return NULL;
	return pc_cursor_descend(cursor, last->successor);
}

PC_HOT struct pc_total *pc_cursor_totals(const struct pc_cursor *cursor, uint64_t calls)
{
	return (struct pc_total *)((char *)cursor->open + cursor->totals_at[calls % 2]);
}

PC_HOT void pc_total_widen(struct pc_total *total, const struct pc_total *before, int64_t value)
{
	int64_t min = before->min, max = before->max;

	total->min = value < min ? value : min;
	total->max = value > max ? value : max;
}

/* Makes the other row of totals the current one. */
PC_HOT int pc_cursor_ascend(struct pc_cursor *cursor)
{
	struct pc_record *region = cursor->open;

	cursor->open = region->up;
	__atomic_store_n(&region->calls, region->calls + 1, __ATOMIC_RELEASE);
	return 0;
}

/* Writes the other row of totals. Returns whether an event was without a counter for a while. */
PC_HOT bool pc_cursor_add_call(const struct pc_cursor *cursor, const struct pc_counter_reading *now)
{
	const struct pc_counter_reading *start = cursor->open->start,
					*last = start + cursor->n_events;
	const struct pc_total *before = pc_cursor_totals(cursor, cursor->open->calls);
	struct pc_total *total = pc_cursor_totals(cursor, cursor->open->calls + 1);
	int64_t wall_ns = now->value - start->value, any_lost = 0;

	/* A reader that sees any of the new row must also see the last increment of calls. */
	pc_fence(__ATOMIC_RELEASE);
	total->sum.value = before->sum.value + wall_ns;
	pc_total_widen(total, before, wall_ns);

	while (start++ != last) {
		now++, before++, total++;

		struct pc_counter_reading sum = before->sum;
		int64_t value = now->value - start->value, away = now->away_ns - start->away_ns;
		int64_t lost = now->lost_ns - start->lost_ns;

		total->sum = (struct pc_counter_reading){ sum.value + value, sum.away_ns + away,
			                                  sum.lost_ns + lost };
		pc_total_widen(total, before, value);
		any_lost |= lost;
	}
	return any_lost;
}

PC_HOT int pc_cursor_finish_call(struct pc_cursor *cursor, const struct pc_counter_reading *now)
{
	if (__builtin_expect(pc_cursor_add_call(cursor, now), 0))
		return pc_cursor_end_multiplexed(cursor, now);
	return pc_cursor_ascend(cursor);
}

PC_HOT int pc_cursor_end(struct pc_cursor *cursor, const char *name,
                         const struct pc_counter_reading *now)
{
	const struct pc_record *region = cursor->open;

	if (__builtin_expect(!region->up || !name || region->dropped_alike ||
	                             strcmp(region->name, name) != 0,
	                     0))
		return pc_cursor_end_unusually(cursor, name, now);
	return pc_cursor_finish_call(cursor, now);
}
