#include "libclient/papi_private/papi_private.h"

#include "libclient/regions/thread.h"
#include "proto/text.h"

enum {
	MARKS_MAX = 100, /* in one call */
};

int pc_papi_check(const char *events, struct pc_needs *ret)
{
	PC_INSIDE;

	return pc_request_check(events, ret);
}

int pc_papi_list_events(const char *pattern, struct pc_arena *arena, struct pc_event_infos *ret)
{
	PC_INSIDE;

	return pc_request_events(pattern, arena, ret);
}

int pc_papi_daemon_info(struct pc_arena *arena, struct pc_daemon_info *ret)
{
	PC_INSIDE;
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };

	return pc_request_info(&channel, arena, ret);
}

/* A mark of this very call began when the call did. */
static bool is_marked(struct pc_record *region, const char *name)
{
	const struct pc_record *mark = pc_record_child(region, name);

	return mark && mark->calls && mark->start[0].value == region->start[0].value;
}

int pc_papi_region_mark(const char *name)
{
	PC_INSIDE_BRIEFLY;
	struct pc_thread *thread = pc_self;
	struct pc_record *region = thread->cursor ? thread->cursor->open : NULL;
	char mark[32];
	unsigned number = 0;

	if (!region || !region->up || !name || strcmp(region->name, name) != 0)
		return pc_fail(-EINVAL, "'%s' is not the innermost open region",
		               pc_quote(name ? name : "").text);
	pc_cursor_read(thread->cursor, &thread->counters, thread->now, PC_ENDING);

	do
		snprintf(mark, sizeof(mark), PC_PAPI_MARK, ++number);
	while (number <= MARKS_MAX && is_marked(region, mark));
	if (number > MARKS_MAX)
		return pc_fail(-ENOSPC, "only the first %d reads in a call of '%s' are kept",
		               MARKS_MAX, pc_quote(name).text);

	if (pc_cursor_enter(thread->cursor, mark) == 0) {
		if (region->gap)
			pc_cursor_note_gap(thread->cursor, thread->cursor->open, region->gap);
		memcpy(thread->cursor->open->start, region->start,
		       (1 + thread->cursor->n_events) * sizeof(struct pc_counter_reading));
	}
	return pc_cursor_end(thread->cursor, mark, thread->now);
}

void pc_papi_region_from_zero(uint64_t events)
{
	const struct pc_cursor *cursor = pc_self->cursor;

	pc_fast_read_fill(&pc_self->counters.fast);
	for (size_t i = 0; cursor && i < cursor->n_events; i++)
		if (events >> i & 1)
			cursor->open->start[1 + i].value = 0;
}

bool pc_papi_regions_pause(bool paused)
{
	PC_INSIDE;
	struct pc_thread *thread = pc_self;

	if (!thread->cursor || (paused && thread->cursor->open->up))
		return false;
	pc_self_counters_pause(&thread->counters, paused);
	return true;
}
