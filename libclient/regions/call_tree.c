#include "libclient/regions/call_tree.h"

#include "libclient/regions/name.h"
#include "libclient/regions/overlap.h"
#include "proto/text.h"

/* The first reason stands. */
static void note_partial_reason(struct pc_record *root, const char *reason)
{
	if (!*reason || (*root->name && strcmp(root->name, PC_REASON_SOME_GAP) != 0))
		return;
	snprintf(root->name + 1, sizeof(root->name) - 1, "%s", reason + 1);
	__atomic_store_n(root->name, *reason, __ATOMIC_RELEASE);
}

int pc_cursor_open(struct pc_cursor *cursor, struct pc_shm_writer *writer, enum pc_record_kind kind)
{
	struct pc_record *root = pc_shm_writer_take_tree(writer, kind);

	if (!root) {
		pc_shm_writer_note_drop(writer, PC_DROP_TOO_MANY);
		return pc_fail(
			-ENOSPC,
			"the process's region table is full; use fewer names, threads or events");
	}
	*cursor = (struct pc_cursor){
		.open = root, .root = root, .writer = writer, .n_events = writer->n_events
	};
	if (writer->is_late)
		note_partial_reason(
			root, "pcd did not answer at first, so the earliest calls are missing");
	for (uint64_t calls = 0; calls < 2; calls++)
		cursor->totals_at[calls] =
			(size_t)((char *)pc_record_totals(root, cursor->n_events, calls) -
		                 (char *)root);
	return 0;
}

void pc_cursor_close(struct pc_cursor *cursor)
{
	for (struct pc_record *record = cursor->open; record; record = record->up)
		record->dropped_alike = record->dropped_others = 0;
	if (cursor->root) {
		pc_root_clock(cursor->root, cursor->n_events)->table_started_ns = 0;
		pc_shm_writer_return_tree(cursor->writer, cursor->root);
	}
	*cursor = (struct pc_cursor){ 0 };
}

void pc_cursor_note_gap(const struct pc_cursor *cursor, struct pc_record *region, enum pc_gap gap)
{
	if (region->gap)
		return;
	__atomic_store_n(&region->gap, gap, __ATOMIC_RELAXED);
	if (!*cursor->root->name)
		note_partial_reason(cursor->root, PC_REASON_SOME_GAP);
}

void pc_cursor_note_gap_in_open(const struct pc_cursor *cursor, struct pc_record *innermost,
                                enum pc_gap gap)
{
	for (struct pc_record *region = innermost; region && region->up; region = region->up)
		pc_cursor_note_gap(cursor, region, gap);
}

void pc_cursor_note_counters(const struct pc_cursor *cursor,
                             const struct pc_self_counters *counters)
{
	uint64_t *published = &cursor->writer->table->published;
	struct pc_tree_clock *clock = pc_root_clock(cursor->root, cursor->n_events);

	clock->table_started_ns = cursor->writer->started_ns;
	clock->ns_per_stamp = counters->fast.ns_per_stamp;
	if (counters->is_open)
		__atomic_store_n(&cursor->root->has_counted, true, __ATOMIC_RELAXED);
	if (counters->partial_reason)
		note_partial_reason(cursor->root, counters->partial_reason);
	for (size_t i = 0; counters->incomplete && i < counters->n_events; i++)
		if (counters->incomplete >> i & 1)
			pc_table_event_make_partial(&cursor->writer->table->events[i],
			                            PC_REASON_OTHER_CORES);
	for (size_t i = 0; counters->has_app_counters && i < counters->n_events; i++)
		if (counters->app_counters[i] &&
		    !(__atomic_load_n(published, __ATOMIC_RELAXED) >> i & 1) &&
		    pc_app_was_published(counters->app_counters[i]))
			__atomic_fetch_or(published, UINT64_C(1) << i, __ATOMIC_RELAXED);
}

PC_HOT void read_row(const struct pc_cursor *cursor, struct pc_self_counters *counters,
                     struct pc_counter_reading *row, enum pc_moment edge)
{
	/* A thread with no counters stands at 0, whatever another left in the row. */
	if (!counters->n_events)
		memset(row, 0, (1 + cursor->n_events) * sizeof(*row));
	pc_self_counters_read_slowly(counters, row, edge, true);
}

/* The innermost call that was running before this read, as those of a task that resumes were not.
 */
static struct pc_record *running_before(const struct pc_cursor *cursor,
                                        const struct pc_counter_reading *row, enum pc_moment edge)
{
	if (edge == PC_ENDING)
		return cursor->open;
	return row == cursor->open->start ? cursor->open->up : NULL;
}

static __attribute__((cold, noinline)) void read_after_outage(const struct pc_cursor *cursor,
                                                              struct pc_self_counters *counters,
                                                              struct pc_counter_reading *row,
                                                              enum pc_moment edge)
{
	struct pc_record *earlier = running_before(cursor, row, edge);
	struct pc_counter_reading last[PC_ROW_MAX];

	pc_cursor_note_gap_in_open(cursor, earlier, counters->outage);
	memcpy(last, row, (1 + cursor->n_events) * sizeof(*row));
	if (!pc_self_counters_resume(counters))
		return;
	pc_cursor_note_counters(cursor, counters);
	read_row(cursor, counters, row, edge);
	for (struct pc_record *region = earlier; region && region->up; region = region->up)
		pc_row_carry_over(region->start, last, row, cursor->n_events);
}

void pc_cursor_read_slowly(const struct pc_cursor *cursor, struct pc_self_counters *counters,
                           struct pc_counter_reading *row, enum pc_moment edge)
{
	read_row(cursor, counters, row, edge);
	if (__builtin_expect(counters->outage, 0))
		read_after_outage(cursor, counters, row, edge);
	if (counters->partial_reason || counters->incomplete || counters->has_app_counters)
		pc_cursor_note_counters(cursor, counters);
}

static uint32_t bit_of(const char *name)
{
	return UINT32_C(1) << pc_text_hash(name) % 32;
}

/* Where the record of this name hangs, or would. */
static pc_link *find_link(pc_link *link, const char *name)
{
	for (uint64_t hash = pc_text_hash(name);
	     *link && strcmp(pc_link_target(link)->name, name) != 0; hash >>= 1)
		link = &pc_link_target(link)->branches[hash & 1];
	return link;
}

static bool add_record(struct pc_cursor *cursor, enum pc_record_kind kind, struct pc_record *parent,
                       const char *name, pc_link *link)
{
	struct pc_record *record = pc_shm_writer_claim(cursor->writer, 1);

	if (!record)
		return false;
	record->parent = pc_shm_writer_index(cursor->writer, parent);
	record->up = parent;
	record->successor = record;
	record->depth = (uint16_t)(parent->depth + 1);
	memcpy(record->name, name, strlen(name));
	record->constant_name = record->name;

	/* Both rows, so that the record's page faults are over before its first call begins. */
	struct pc_total *totals = pc_record_totals(record, cursor->n_events, 0);
	for (size_t i = 0; i < 2 * (1 + cursor->n_events); i++)
		totals[i] = (struct pc_total){ .min = INT64_MAX, .max = INT64_MIN };

	__atomic_store_n(&record->kind, kind, __ATOMIC_RELEASE);
	/* It is linked only once it is whole, in case a signal handler jumps away. */
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	*link = (pc_link)((char *)record - (char *)link);
	return true;
}

static int fail_at_limit(const struct pc_record *parent, const char *name)
{
	if (parent->depth == PC_REGION_DEPTH_MAX)
		return pc_fail(-EOVERFLOW, "region '%s' is dropped: regions nest at most %d deep",
		               pc_quote(name).text, PC_REGION_DEPTH_MAX);
	return pc_fail(-ENOSPC,
	               "region '%s' is dropped: a thread may have %d call paths, and a process %d "
	               "MiB of them",
	               pc_quote(name).text, PC_THREAD_PATHS_MAX, PC_TABLE_SIZE >> 20);
}

/* The program may still end a region that was dropped, and that must not close its parent. */
static int drop(struct pc_cursor *cursor, const char *name)
{
	struct pc_record *parent = cursor->open;

	pc_shm_writer_note_drop(cursor->writer, parent->depth == PC_REGION_DEPTH_MAX
	                                                ? PC_DROP_TOO_DEEP
	                                                : PC_DROP_TOO_MANY);
	if (parent->up && strcmp(parent->name, name) == 0)
		parent->dropped_alike++;
	else
		parent->dropped_others++;
	if (parent->up)
		parent->dropped_names |= bit_of(name);
	return fail_at_limit(parent, name);
}

struct pc_record *pc_record_child(struct pc_record *parent, const char *name)
{
	return pc_link_target(find_link(&parent->children, name));
}

/* Finding out takes a while, so it is done at the first call and then ever more rarely. */
static int descend_by_name(struct pc_cursor *cursor, struct pc_record *region, const char *name)
{
	if (!(region->calls & (region->calls - 1)) && pc_name_is_constant(name))
		region->constant_name = name;
	pc_cursor_descend(cursor, cursor->open, region);
	return 0;
}

int pc_cursor_enter(struct pc_cursor *cursor, const char *name)
{
	struct pc_record *parent = cursor->open, *last = parent->last_child;

	if (last && pc_record_is_named(last->successor, name))
		return descend_by_name(cursor, last->successor, name);

	int r = pc_name_check(name);
	if (r < 0) {
		pc_shm_writer_note_drop(cursor->writer, PC_DROP_BAD_NAME);
		return r;
	}

	pc_link *link = find_link(&parent->children, name);
	if (!*link) {
		if (parent->depth == PC_REGION_DEPTH_MAX ||
		    cursor->root->n_paths == PC_THREAD_PATHS_MAX ||
		    !add_record(cursor, PC_RECORD_REGION, parent, name, link))
			return drop(cursor, name);
		cursor->root->n_paths++;
	}
	if (last)
		last->successor = pc_link_target(link);
	return descend_by_name(cursor, pc_link_target(link), name);
}

/*
 * A root has no siblings, so its branches are free to hold the two kinds of stray call, by name.
 * Returns false if there is no room.
 */
static bool count_stray(struct pc_cursor *cursor, enum pc_record_kind kind, const char *name)
{
	bool is_skipped = kind == PC_RECORD_SKIPPED;
	struct pc_record *root = cursor->root;
	pc_link *link = find_link(&root->branches[is_skipped], name);
	uint64_t *n_names = is_skipped ? &root->begun : &root->calls;

	if (!*link && *n_names < PC_THREAD_STRAYS_MAX && add_record(cursor, kind, root, name, link))
		__atomic_store_n(n_names, *n_names + 1, __ATOMIC_RELAXED);

	struct pc_record *stray = pc_link_target(link);
	if (stray)
		__atomic_store_n(&stray->calls, stray->calls + 1, __ATOMIC_RELAXED);
	return stray;
}

void pc_cursor_note_skipped(struct pc_cursor *cursor, const char *name)
{
	if (pc_name_check(name) < 0)
		pc_shm_writer_note_drop(cursor->writer, PC_DROP_BAD_NAME);
	else if (!count_stray(cursor, PC_RECORD_SKIPPED, name))
		pc_shm_writer_note_drop(cursor->writer, PC_DROP_TOO_MANY);
}

/* The innermost open region of this name, or NULL. */
static struct pc_record *find_open(const struct pc_cursor *cursor, const char *name)
{
	struct pc_record *region = cursor->open;

	while (region->up && strcmp(region->name, name) != 0)
		region = region->up;
	return region->up ? region : NULL;
}

/* After a longjmp() or an exception, the ends of the regions inside will never come. */
static int end_enclosing(struct pc_cursor *cursor, const struct pc_record *enclosing,
                         const struct pc_counter_reading *now)
{
	const struct pc_record *innermost = cursor->open;

	while (cursor->open != enclosing) {
		struct pc_record *region = cursor->open;

		pc_cursor_note_gap(cursor, region, PC_GAP_ABANDONED);
		region->dropped_alike = region->dropped_others = 0;
		cursor->open = region->up;
		if (region->abandoned < UINT32_MAX)
			__atomic_store_n(&region->abandoned, region->abandoned + 1,
			                 __ATOMIC_RELAXED);
	}
	cursor->open->dropped_alike = cursor->open->dropped_others = 0;
	pc_cursor_finish_call(cursor, now);
	return pc_fail(-EINVAL, "'%s' has ended, so the open region '%s' inside it is abandoned",
	               pc_quote(enclosing->name).text, pc_quote(innermost->name).text);
}

int pc_cursor_end(struct pc_cursor *cursor, const char *name, const struct pc_counter_reading *now)
{
	struct pc_record *open = cursor->open;

	if (open->up && !open->dropped_alike && pc_record_is_named(open, name)) {
		pc_cursor_finish_call(cursor, now);
		return 0;
	}

	int r = pc_name_check(name);
	if (r < 0)
		return r;

	uint32_t *dropped = open->up && strcmp(open->name, name) == 0 ? &open->dropped_alike
	                                                              : &open->dropped_others;
	if (*dropped && (!open->up || (open->dropped_names & bit_of(name)))) {
		--*dropped;
		return fail_at_limit(open, name);
	}

	struct pc_record *enclosing = find_open(cursor, name);
	if (enclosing && pc_cursor_may_overlap(cursor, enclosing))
		return pc_cursor_end_overlapped(cursor, enclosing, now);
	if (enclosing)
		return end_enclosing(cursor, enclosing, now);

	if (!count_stray(cursor, PC_RECORD_UNMATCHED_END, name))
		pc_shm_writer_note_drop(cursor->writer, PC_DROP_UNMATCHED_END);
	if (!open->up)
		return pc_fail(-EINVAL, "the end of '%s' matches no begin: no region is open here",
		               pc_quote(name).text);
	return pc_fail(-EINVAL, "the end of '%s' matches no begin: '%s' must end first",
	               pc_quote(name).text, pc_quote(open->name).text);
}
