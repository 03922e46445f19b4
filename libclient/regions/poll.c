#include "libclient/regions/poll.h"

#include "libclient/regions/thread.h"

enum {
	COUNTED_POLLS = 1000,
};

static bool has_costly_reads(const struct pc_thread *thread)
{
	return thread->cursor && !pc_entry.frame && !thread->counters.is_all_mapped;
}

int pc_poll_begin(const char *name)
{
	struct pc_thread *thread = pc_self;

	if (!has_costly_reads(thread))
		return pc_region_begin(name);

	PC_INSIDE_BRIEFLY;
	struct pc_cursor *cursor = thread->cursor;
	int r = pc_cursor_enter(cursor, name);
	if (r < 0)
		return r;

	if (cursor->open->calls < COUNTED_POLLS) {
		pc_cursor_read(cursor, &thread->counters, cursor->open->start, PC_BEGINNING);
	} else {
		pc_cursor_note_gap(cursor, cursor->open, PC_GAP_POLLED);
		cursor->open->start[0].value = pc_self_counters_now(&thread->counters);
	}
	return 0;
}

int pc_poll_end(const char *name)
{
	struct pc_thread *thread = pc_self;
	const struct pc_record *region = has_costly_reads(thread) ? thread->cursor->open : NULL;

	if (!region || region->calls < COUNTED_POLLS || strcmp(region->name, name) != 0)
		return pc_region_end(name);

	PC_INSIDE_BRIEFLY;
	thread->now[0].value = pc_self_counters_now(&thread->counters);
	memcpy(thread->now + 1, region->start + 1, thread->cursor->n_events * sizeof(*thread->now));
	return pc_cursor_end(thread->cursor, name, thread->now);
}
