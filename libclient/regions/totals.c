/* Adding a call to its region's totals, whatever it has missed. */
#include <sys/param.h>

#include "libclient/regions/call_tree.h"

/* Returns whether the call lay within those before it. */
static bool widen(struct pc_total *total, int64_t value)
{
	bool is_within = value >= total->min && value <= total->max;

	total->min = MIN(total->min, value);
	total->max = MAX(total->max, value);
	return is_within;
}

struct pc_estimate *pc_cursor_estimate(const struct pc_cursor *cursor,
                                       const struct pc_record *region, size_t event)
{
	return region->estimates ? pc_table_estimate(cursor->writer->table, cursor->n_events,
	                                             region->estimates, event)
	                         : NULL;
}

static void claim_estimates(const struct pc_cursor *cursor, struct pc_record *region)
{
	struct pc_shm_writer *writer = cursor->writer;
	struct pc_record *first =
		pc_shm_writer_claim(writer, pc_estimates_records(cursor->n_events));

	if (!first)
		return;
	((struct pc_estimates_record *)first)->region = pc_shm_writer_index(writer, region);
	__atomic_store_n(&region->estimates, pc_shm_writer_index(writer, first), __ATOMIC_RELEASE);
}

static struct pc_daemon_estimate daemons_during_call(const struct pc_cursor *cursor, size_t event)
{
	if (!cursor->by_daemon)
		return (struct pc_daemon_estimate){ 0 };

	const struct pc_daemon_estimate *now = &cursor->by_daemon[0][event];
	const struct pc_daemon_estimate *start = &cursor->by_daemon[cursor->open->depth][event];
	return (struct pc_daemon_estimate){ now->filled_in - start->filled_in,
		                            now->squared_margin - start->squared_margin,
		                            now->slices - start->slices };
}

/* If the table has no room for estimates, its reader scales the sums as a whole. */
static void estimate_call(const struct pc_cursor *cursor, size_t event,
                          const struct pc_counter_reading *call, int64_t wall_ns,
                          struct pc_total *total)
{
	struct pc_record *region = cursor->open;
	const struct pc_total *before = pc_cursor_totals(cursor, region, region->calls);
	const struct pc_counter_reading *sum = &before[1 + event].sum;
	struct pc_daemon_estimate by_daemon = daemons_during_call(cursor, event);
	int64_t value = call->value;

	if (!call->lost_ns || pc_estimate_one_call(call, wall_ns, &by_daemon, &value))
		widen(total, value);
	if (!region->estimates)
		claim_estimates(cursor, region);

	struct pc_estimate *estimate = pc_cursor_estimate(cursor, region, event);
	if (!estimate)
		return;
	if (sum->lost_ns <= 0)
		pc_estimate_begin(estimate, sum, before->sum.value, region->calls);
	pc_estimate_add_call(estimate, call, wall_ns, &by_daemon);
	pc_estimate_publish(estimate, total->sum.value, region->calls + 1);
}

void pc_cursor_finish_call(struct pc_cursor *cursor, const struct pc_counter_reading *now)
{
	struct pc_record *region = cursor->open;
	const struct pc_total *before = pc_cursor_totals(cursor, region, region->calls);
	struct pc_total *total = pc_cursor_totals(cursor, region, region->calls + 1);
	int64_t wall_ns = now->value - region->start->value;

	/* A reader that sees any of the new row must also see the last increment of calls. */
	region->rows_agree = false;
	pc_fence(__ATOMIC_RELEASE);
	*total = *before;
	total->sum.value += wall_ns;

	bool rows_agree = widen(total, wall_ns);
	for (size_t i = 1; i <= cursor->n_events; i++) {
		struct pc_counter_reading call = { 0 };

		pc_counter_reading_add_difference(&call, &region->start[i], &now[i]);
		total[i] = before[i];
		pc_counter_reading_add_difference(&total[i].sum, &region->start[i], &now[i]);

		if (total[i].sum.lost_ns <= 0) {
			rows_agree &= widen(&total[i], call.value) && !call.away_ns;
		} else {
			/* An estimate has to see every call, so the hot path may finish no more. */
			estimate_call(cursor, i - 1, &call, wall_ns, &total[i]);
			rows_agree = false;
		}
	}
	pc_cursor_ascend(cursor, region, region->calls + 1);
	region->rows_agree = rows_agree;
}
