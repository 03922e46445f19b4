#include "libclient/regions/by_name.h"

#include <math.h>

#include "libclient/regions/overlap.h"
#include "libclient/regions/thread.h"

int pc_likwid_prepare(void)
{
	return pc_self->cursor || pc_entry.frame ? 0 : pc_thread_prepare();
}

/* NULL if no region of that name is open, or if it is the innermost. */
static struct pc_record *find_overlapped(const struct pc_cursor *cursor, const char *name)
{
	struct pc_record *region = cursor->open;

	while (region->up && strcmp(region->name, name) != 0)
		region = region->up;
	return region->up && region != cursor->open ? region : NULL;
}

int pc_likwid_end(const char *name)
{
	struct pc_thread *thread = pc_self;
	struct pc_record *region = thread->cursor && name && !pc_entry.frame
	                                   ? find_overlapped(thread->cursor, name)
	                                   : NULL;

	if (!region)
		return pc_region_end(name);

	PC_INSIDE_BRIEFLY;
	pc_cursor_read(thread->cursor, &thread->counters, thread->now, PC_ENDING);
	return pc_cursor_end_overlapped(thread->cursor, region, thread->now);
}

typedef void visitor(struct pc_record *region, void *data);

static void for_each_named(const pc_link *link, const char *name, visitor *visit, void *data)
{
	for (struct pc_record *region; (region = pc_link_target(link));
	     link = &region->branches[1]) {
		if (strcmp(region->name, name) == 0)
			visit(region, data);
		for_each_named(&region->children, name, visit, data);
		for_each_named(&region->branches[0], name, visit, data);
	}
}

/* A bare number has no status, so one that is known to miss something is no number. */
static double value_of(const struct pc_record *region, const struct pc_total *totals, size_t index)
{
	const struct pc_self_counters *counters = &pc_self->counters;
	const struct pc_estimate *estimate = pc_cursor_estimate(pc_self->cursor, region, index);
	struct pc_value value = counters->events[index];

	if (region->gap || counters->partial_reason || (counters->incomplete >> index & 1))
		return NAN;
	pc_value_measure(&value, &totals[1 + index].sum, totals[0].sum.value, NULL);
	if (estimate)
		pc_estimate_apply(estimate, &totals[1 + index].sum, region->calls, &value);
	return value.status >= PC_PARTIAL ? NAN : (double)value.count * value.scale;
}

static void add_region(struct pc_record *region, void *data)
{
	const struct pc_self_counters *counters = &pc_self->counters;
	const struct pc_total *totals = pc_cursor_totals(pc_self->cursor, region, region->calls);
	struct pc_name_totals *sums = data;

	sums->calls += region->calls;
	sums->wall_ns += totals[0].sum.value;
	for (size_t i = 0; (region->calls || region->gap) && i < counters->n_events; i++)
		sums->values[counters->term_of[i] ? counters->term_of[i] - 1U : i] +=
			value_of(region, totals, i);
}

void pc_likwid_read(const char *name, struct pc_name_totals *totals)
{
	PC_INSIDE_BRIEFLY;
	const struct pc_self_counters *counters = &pc_self->counters;

	if (!pc_self->cursor)
		return;
	totals->n_events = counters->n_events ? counters->n_listed : 0;
	for_each_named(&pc_self->cursor->root->children, name, add_region, totals);
}

/* A row is cleared while it is not the current one, so a reader never sees half of it. */
static void clear_region(struct pc_record *region, void *data)
{
	size_t n_events = pc_self->cursor->n_events;
	uint64_t unfinished = region->begun - region->calls;

	(void)data;
	region->rows_agree = false;
	while (region->calls) {
		uint64_t calls = (region->calls + 1) % 2;
		struct pc_total *totals = pc_record_totals(region, n_events, calls);

		pc_fence(__ATOMIC_RELEASE);
		for (size_t i = 0; i <= n_events; i++)
			totals[i] = (struct pc_total){ .min = INT64_MAX, .max = INT64_MIN };
		__atomic_store_n(&region->begun, calls + unfinished, __ATOMIC_RELAXED);
		__atomic_store_n(&region->calls, calls, __ATOMIC_RELEASE);
	}
}

int pc_likwid_reset(const char *name)
{
	int r = pc_likwid_prepare();

	PC_INSIDE_BRIEFLY;
	if (pc_self->cursor)
		for_each_named(&pc_self->cursor->root->children, name, clear_region, NULL);
	return r;
}
