#include "cli/analysis/timeline.h"

#include <string.h>

enum {
	INTERVALS_MAX = 128,
};

static const char *const metrics[] = { "cpus-utilized", "ipc", "wall-gflops", "memory-bandwidth" };

static double length_of(const struct pc_timeline *timeline, size_t index)
{
	return (double)(timeline->ends_ns.items[index] -
	                (index ? timeline->ends_ns.items[index - 1] : 0));
}

/* The two neighbours that are shortest together become one, so that all stay about as long. */
static void join_shortest(struct pc_timeline *timeline)
{
	size_t first = 0, size = timeline->ends_ns.size;

	for (size_t i = 1; i + 1 < size; i++)
		if (length_of(timeline, i) + length_of(timeline, i + 1) <
		    length_of(timeline, first) + length_of(timeline, first + 1))
			first = i;

	double a = length_of(timeline, first), b = length_of(timeline, first + 1);
	PC_FOR_EACH (series, timeline->series) {
		struct pc_amount *values = series->values.items + first;

		if (values[0].kind && values[1].kind)
			values[1] = pc_real((a * pc_amount_to_double(values[0]) +
			                     b * pc_amount_to_double(values[1])) /
			                    (a + b));
		else if (a > b)
			values[1] = values[0];
		memmove(values, values + 1, (--series->values.size - first) * sizeof(*values));
	}
	int64_t *ends = timeline->ends_ns.items + first;
	memmove(ends, ends + 1, (--timeline->ends_ns.size - first) * sizeof(*ends));
}

static void set_last(struct pc_arena *arena, struct pc_timeline *timeline, const char *name,
                     const char *unit, double value)
{
	struct pc_series *series = pc_timeline_series(arena, timeline, name, unit);

	/* More digits would only make the file larger. */
	if (series)
		series->values.items[series->values.size - 1] =
			pc_real(__builtin_round(value * 1e4) / 1e4);
}

void timeline_add(struct pc_arena *arena, struct pc_timeline *timeline, int64_t end_ns,
                  const struct pc_result *interval, int64_t queued_ns)
{
	PC_APPEND(arena, timeline->ends_ns, end_ns);
	for (size_t i = 0; i < timeline->series.size; i++)
		pc_timeline_series(arena, timeline, timeline->series.items[i].name, "");

	for (size_t i = 0; i < PC_LENGTH(metrics) && !arena->has_failed; i++) {
		PC_FOR_EACH (metric, interval->metrics) {
			double value = pc_amount_to_double(metric->value);
			double length_ns = length_of(timeline, timeline->ends_ns.size - 1);

			if (strcmp(metric->formula->name, metrics[i]) != 0 || !metric->value.kind ||
			    metric->accuracy.status > PC_ESTIMATED)
				continue;
			set_last(arena, timeline, metrics[i], metric->formula->unit, value);
			if (i == 0 && queued_ns >= 0)
				set_last(arena, timeline, SERIES_RUNNABLE, "",
				         value + (double)queued_ns / length_ns);
		}
	}
	if (timeline->ends_ns.size > INTERVALS_MAX && !arena->has_failed)
		join_shortest(timeline);
}
