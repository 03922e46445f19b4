/*
 * Beginning and ending calls in one call tree. A path can be open only once at a
 * time, since recursion makes a longer one, so its record is its own stack frame.
 *
 * Programs repeat themselves. Each record remembers which sibling came after it last time, so
 * finding a path is usually one comparison, of addresses if the name is constant. Otherwise
 * siblings form a binary tree, which branches on the bits of their names' hashes.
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

	/* For phases, by depth: as each open call began, and in the root's place as of now. */
	struct pc_daemon_estimate (*by_daemon)[PC_EVENTS_MAX];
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
                           struct pc_counter_reading *row, enum pc_moment edge);

PC_HOT void pc_cursor_read(const struct pc_cursor *cursor, struct pc_self_counters *counters,
                           struct pc_counter_reading *row, enum pc_moment edge)
{
	if (!pc_fast_read(&counters->fast, edge, row))
		pc_cursor_read_slowly(cursor, counters, row, edge);
}

/* Opens a call of a region, whose start the caller then reads the counters into. */
int pc_cursor_enter(struct pc_cursor *cursor, const char *name);

static inline struct pc_record *pc_link_target(const pc_link *link)
{
	return *link ? (struct pc_record *)((char *)link + *link) : NULL;
}

/* NULL if it has none of that name. */
struct pc_record *pc_record_child(struct pc_record *parent, const char *name);

/* now is the row that was read as the call ended. */
int pc_cursor_end(struct pc_cursor *cursor, const char *name, const struct pc_counter_reading *now);

/* The same for the innermost open region, whatever its name. */
void pc_cursor_finish_call(struct pc_cursor *cursor, const struct pc_counter_reading *now);

/* NULL unless the region has missed time. */
struct pc_estimate *pc_cursor_estimate(const struct pc_cursor *cursor,
                                       const struct pc_record *region, size_t event);

/* The rest are the steps of those that the hot path takes by itself. */

PC_HOT bool pc_record_is_named(const struct pc_record *region, const char *name)
{
	return __builtin_expect(region->constant_name == name, 1) ||
	       (name && strcmp(region->name, name) == 0);
}

PC_HOT void pc_cursor_descend(struct pc_cursor *cursor, struct pc_record *parent,
                              struct pc_record *region)
{
	parent->last_child = region;
	__atomic_store_n(&region->begun, region->begun + 1, __ATOMIC_RELAXED);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	cursor->open = region;
}

PC_HOT struct pc_total *pc_cursor_totals(const struct pc_cursor *cursor,
                                         const struct pc_record *region, uint64_t calls)
{
	return (struct pc_total *)((char *)region + cursor->totals_at[calls % 2]);
}

/* Makes the other row of totals the current one. */
PC_HOT void pc_cursor_ascend(struct pc_cursor *cursor, struct pc_record *region, uint64_t calls)
{
	cursor->open = region->up;
	__atomic_store_n(&region->calls, calls, __ATOMIC_RELEASE);
}

PC_HOT bool pc_total_add_within(struct pc_total *total, const struct pc_total *before,
                                int64_t value)
{
	if (__builtin_expect(value < before->min || value > before->max, 0))
		return false;
	total->sum.value = before->sum.value + value;
	return true;
}

/*
 * Finishes a call from its two samples, if all that it changes are the sums of the values. With one
 * baseline it has no time away or lost, and few calls set a new minimum or maximum.
 */
PC_HOT bool pc_cursor_finish_ordinary_call(struct pc_cursor *cursor, struct pc_record *region,
                                           const struct pc_fast_read *fast)
{
	uint64_t calls = region->calls + 1;
	const struct pc_total *before = pc_cursor_totals(cursor, region, calls - 1);
	struct pc_total *total = pc_cursor_totals(cursor, region, calls);
	const struct pc_term *terms = fast->terms, *end = fast->end_of_terms;
	uint64_t wall_ns = fast->clock.at[PC_ENDING] - fast->clock.at[PC_BEGINNING];

	/* A reader that sees any of the new row must also see the last increment of calls. */
	pc_fence(__ATOMIC_RELEASE);
	if (!region->rows_agree || !pc_total_add_within(total, before, (int64_t)wall_ns))
		return false;
	while (terms != end)
		if (!pc_total_add_within(++total, ++before,
		                         pc_event_growth(&terms, PC_BEGINNING, PC_ENDING)))
			return false;
	pc_cursor_ascend(cursor, region, calls);
	return true;
}
