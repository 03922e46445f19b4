#include "libclient/regions/overlap.h"

static struct pc_record *child_towards(const struct pc_record *region, struct pc_record *innermost)
{
	while (innermost->up != region)
		innermost = innermost->up;
	return innermost;
}

int pc_cursor_end_overlapped(struct pc_cursor *cursor, struct pc_record *region,
                             const struct pc_counter_reading *now)
{
	struct pc_record *innermost = cursor->open;
	size_t row_size = (1 + cursor->n_events) * sizeof(*now);

	for (struct pc_record *inner = innermost; inner != region; inner = inner->up)
		__atomic_store_n(&inner->begun, inner->begun - 1, __ATOMIC_RELAXED);
	cursor->open = region;
	pc_cursor_finish_call(cursor, now);

	int r = 0;
	for (const struct pc_record *old = region; r == 0 && old != innermost;) {
		old = child_towards(old, innermost);
		if ((r = pc_cursor_enter(cursor, old->name)) < 0)
			break;
		memcpy(cursor->open->start, old->start, row_size);
		if (old->gap)
			pc_cursor_note_gap(cursor, cursor->open, old->gap);
	}
	return r;
}

static bool is_parallel(const struct pc_record *region)
{
	static const char prefix[] = "omp parallel in ";

	return strncmp(region->name, prefix, strlen(prefix)) == 0;
}

bool pc_cursor_may_overlap(const struct pc_cursor *cursor, const struct pc_record *region)
{
	const struct pc_record *inner = cursor->open;

	while (inner != region && is_parallel(inner))
		inner = inner->up;
	return inner == region || is_parallel(region);
}
