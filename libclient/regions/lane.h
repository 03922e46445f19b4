/*
 * Beginning and ending calls in one lane's tree of call paths. A path can be open only once at a
 * time, since recursion makes a longer one, so its record is its own stack frame.
 *
 * Programs repeat themselves. Each record remembers which sibling came after it last time, so
 * finding a path is usually one string comparison. Otherwise siblings form a binary tree, which
 * branches on the bits of their names' hashes.
 */
#pragma once

#include <string.h>

#include "libclient/meter/meter.h"
#include "libclient/regions/recorder.h"

/* A position in a lane. Whoever owns it is the lane's one writer. */
struct pc_cursor {
	struct pc_record *open; /* the innermost open region, or the lane itself */
	struct pc_record *lane;
	struct pc_recorder *recorder;
	size_t n_events;
};

int pc_cursor_open(struct pc_cursor *cursor, struct pc_recorder *recorder,
                   enum pc_record_kind kind);

/* Regions that are still open stay so in the report. Accepts a cursor that was never opened. */
void pc_cursor_close(struct pc_cursor *cursor);

/* Call before a lane is written with this meter. */
void pc_cursor_meet_meter(const struct pc_cursor *cursor, const struct pc_meter *meter);

/* A read that the pages alone cannot do. It leaves in the table what it learns of the meter. */
void pc_cursor_read_slowly(const struct pc_cursor *cursor, struct pc_meter *meter,
                           struct pc_sample *row, enum pc_edge edge);

/* The parts that are off the hot path. Each that fails has set the error message. */
int pc_cursor_find_child(struct pc_cursor *cursor, const char *name, struct pc_record **ret);
int pc_cursor_end_unusually(struct pc_cursor *cursor, const char *name);
void pc_total_add_scaled(struct pc_total *total, const struct pc_total *before,
                         struct pc_sample difference, int64_t wall_ns);

PC_HOT void pc_cursor_read(const struct pc_cursor *cursor, struct pc_meter *meter,
                           struct pc_sample *row, enum pc_edge edge)
{
	if (__builtin_expect(!meter->is_all_mapped || !pc_mapped_read(&meter->mapped, row, edge),
	                     0))
		pc_cursor_read_slowly(cursor, meter, row, edge);
}

PC_HOT int pc_cursor_begin(struct pc_cursor *cursor, struct pc_meter *meter, const char *name)
{
	struct pc_record *parent = cursor->open;
	struct pc_record *region = parent->last_child ? parent->last_child->successor : NULL;

	if (__builtin_expect(!region || !name || strcmp(region->name, name) != 0, 0)) {
		struct pc_record *found = NULL;
		int r = pc_cursor_find_child(cursor, name, &found);

		if (!found)
			return r;
		region = found;
	}
	parent->last_child = region;
	cursor->open = region;
	__atomic_store_n(&region->begun, region->begun + 1, __ATOMIC_RELAXED);

	pc_cursor_read(cursor, meter, region->start, PC_BEGINNING);
	return 0;
}

PC_HOT void pc_total_add(struct pc_total *total, const struct pc_total *before,
                         struct pc_sample difference)
{
	total->sum.value = before->sum.value + difference.value;
	total->sum.away_ns = before->sum.away_ns + difference.away_ns;
	total->sum.lost_ns = before->sum.lost_ns + difference.lost_ns;
	total->min = difference.value < before->min ? difference.value : before->min;
	total->max = difference.value > before->max ? difference.value : before->max;
}

PC_HOT void pc_record_add_call(struct pc_record *region, size_t n_events,
                               const struct pc_sample *now)
{
	uint64_t calls = region->calls;
	const struct pc_total *before = pc_record_totals(region, n_events, calls);
	struct pc_total *total = pc_record_totals(region, n_events, calls + 1);
	const struct pc_sample *start = region->start;
	int64_t wall_ns = now->value - start->value;

	/* A reader that sees any of the new row must also see the last increment of calls. */
	pc_fence(__ATOMIC_RELEASE);
	pc_total_add(total, before, (struct pc_sample){ wall_ns, 0, 0 });
	for (size_t i = 1; i <= n_events; i++) {
		struct pc_sample difference = { now[i].value - start[i].value,
			                        now[i].away_ns - start[i].away_ns,
			                        now[i].lost_ns - start[i].lost_ns };

		if (__builtin_expect(difference.lost_ns <= 0, 1))
			pc_total_add(&total[i], &before[i], difference);
		else
			pc_total_add_scaled(&total[i], &before[i], difference, wall_ns);
	}
	__atomic_store_n(&region->calls, calls + 1, __ATOMIC_RELEASE);
}

/* now is the row that was read as the call ended. */
PC_HOT int pc_cursor_end(struct pc_cursor *cursor, const char *name, const struct pc_sample *now)
{
	struct pc_record *region = cursor->open;

	if (__builtin_expect(!region->up || !name || region->dropped_alike ||
	                             strcmp(region->name, name) != 0,
	                     0))
		return pc_cursor_end_unusually(cursor, name);

	pc_record_add_call(region, cursor->n_events, now);
	cursor->open = region->up;
	return 0;
}
