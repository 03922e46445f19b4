#include "libclient/results/mean_values.h"

#include <math.h>
#include <sys/param.h>

#include "libclient/results/count.h"

/* Welford's method, which stays accurate when large counts differ only a little. */
void pc_moments_add(struct pc_moments *moments, double value)
{
	double step = value - moments->mean;

	moments->mean += step / ++moments->count;
	moments->squares += step * (value - moments->mean);
}

struct pc_amount pc_moments_stddev(struct pc_moments moments)
{
	return moments.count < 2 ? PC_NO_AMOUNT
	                         : pc_real(sqrt(moments.squares / (moments.count - 1)));
}

int64_t pc_mean_of_tally(int64_t sum, size_t n_runs)
{
	return sum ? MAX(1, llround((double)sum / (double)n_runs)) : 0;
}

/*
 * The mean of the runs' margins. Rotation may err the same way in each run of one program, so more
 * runs do not narrow it. If one estimate has none, a margin would claim too much.
 */
static double mean_margin(struct pc_shares runs, size_t n_runs, const struct pc_event *event,
                          size_t row)
{
	double sum = 0;

	PC_FOR_EACH (run, runs) {
		const struct pc_count *count = pc_counts_find((*run)->counts, event, row);

		if (count->accuracy.status != PC_EXACT && !count->details->margin)
			return 0;
		sum += count->details->margin;
	}
	return sum / (double)n_runs;
}

static struct pc_count mean_count(struct pc_arena *arena, struct pc_shares runs, size_t n_runs,
                                  const struct pc_event *event, size_t row)
{
	static const struct pc_count missing = {
		.accuracy = { PC_NOT_COUNTED, 0, "some runs did not count this event" },
		.details = &pc_no_details,
	};
	struct pc_count mean = { event, .accuracy = { PC_EXACT, 1, "" },
		                 .details = &pc_no_details };
	struct pc_count_details details = { 0 };
	struct pc_moments moments = { .count = (double)(n_runs - runs.size) };

	PC_FOR_EACH (run, runs) {
		const struct pc_count *found = pc_counts_find((*run)->counts, event, row);
		const struct pc_count *count = found ? found : &missing;

		pc_moments_add(&moments, pc_amount_to_double(count->value));
		pc_count_add(&mean, count);
		details.sockets = count->details->sockets;
		details.enabled_ns += count->details->enabled_ns;
		details.running_ns += count->details->running_ns;
	}
	if (mean.accuracy.status == PC_NOT_COUNTED)
		return (struct pc_count){ event, .accuracy = mean.accuracy,
			                  .details = &pc_no_details };

	mean.value = mean.value.kind == PC_AMOUNT_WHOLE ? pc_whole(llround(moments.mean))
	                                                : pc_real(moments.mean);
	details.enabled_ns /= n_runs;
	details.running_ns /= n_runs;
	details.stddev = pc_moments_stddev(moments);
	details.margin = mean_margin(runs, n_runs, event, row);
	mean.details = pc_details_keep(arena, details);
	return mean;
}

struct pc_counts pc_counts_mean(struct pc_arena *arena, struct pc_shares runs, size_t n_runs)
{
	struct pc_counts counts = pc_counts_of_any(arena, runs);

	for (size_t row = 0; row < counts.size; row++)
		counts.items[row] = mean_count(arena, runs, n_runs, counts.items[row].event, row);
	return counts;
}

static struct pc_amount value_named(struct pc_metrics metrics, const char *name)
{
	PC_FOR_EACH (metric, metrics)
		if (metric->formula->name == name)
			return metric->value;
	return PC_NO_AMOUNT;
}

void pc_metrics_set_stddev(struct pc_metrics metrics, struct pc_shares runs)
{
	PC_FOR_EACH (metric, metrics) {
		struct pc_moments moments = { 0 };

		PC_FOR_EACH (run, runs) {
			struct pc_amount value =
				value_named((*run)->metrics, metric->formula->name);

			if (value.kind)
				pc_moments_add(&moments, pc_amount_to_double(value));
		}
		if (moments.count == runs.size)
			metric->stddev = pc_moments_stddev(moments);
	}
}
