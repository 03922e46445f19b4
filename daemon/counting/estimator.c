#include "daemon/counting/estimator.h"

#include <math.h>
#include <sys/param.h>

enum {
	BLOCK_SLICES = 32,
	/* A block that a read cuts shorter than this leans on the rate before it. */
	FEW_SLICES = 8,
	SLICES_FOR_AN_INTERVAL = 20,
};

/* Switching a counter has a small cost that is the same in every slice, so no variation shows it.
 */
static const double systematic_error = 0.001;

/*
 * What a squared step weighs in the variance. Theory gives about 1/12 for one that stands alone.
 * The weights are tuned so that 95% or more of the intervals hold the truth, on programs like those
 * of tests/unit/estimator.c.
 */
static const double step_weight = 0.11, greatest_fluctuation_weight = 2.5;
/* Uneven turns, as between several users, put more in doubt. So do reads that cut blocks short. */
static const double lead_weight = 0.5, greatest_step_weight = 1.5, short_block_weight = 0.25;

static struct counter_reading difference(const struct counter_reading *from,
                                         const struct counter_reading *to)
{
	return (struct counter_reading){ growth(from->value, to->value),
		                         growth(from->enabled_ns, to->enabled_ns),
		                         growth(from->running_ns, to->running_ns) };
}

static double missed_ns(const struct counter_reading *reading)
{
	return (double)growth(reading->running_ns, reading->enabled_ns);
}

void estimator_restart(struct estimator *estimator)
{
	struct accum total = estimator->total;

	*estimator = (struct estimator){ .total = total,
		                         .block_start = total.reading,
		                         .slice_start = total.reading,
		                         .is_paused = estimator->is_paused,
		                         .regression = estimator->regression };
	if (estimator->regression)
		*estimator->regression = (struct regression){ 0 };
}

/* Of the time, in recent slices, since a short block's own share is erratic. */
static double recent_share(const struct estimator *estimator)
{
	return estimator->seen_enabled_ns ? estimator->seen_running_ns / estimator->seen_enabled_ns
	                                  : 1;
}

/* How far the block leans on the rate before it, from 0 to 1. */
static double lean_of(const struct estimator *estimator)
{
	return 1 - MIN(1, (double)estimator->block_slices / FEW_SLICES);
}

/* Makes a short block up to a few slices. Returns the share of the old basis that this keeps. */
static double update_basis(struct estimator *estimator, const struct counter_reading *block)
{
	double slice_ns = recent_share(estimator) * (double)block->enabled_ns /
	                  MAX(1, estimator->block_slices);
	double borrowed_ns = MIN(estimator->basis_ns, lean_of(estimator) * FEW_SLICES * slice_ns);

	/* Where the kernel does the rotating, there are no slices to say that a block is short. */
	if (!estimator->last_ns && block->running_ns)
		borrowed_ns = 0;

	double kept = borrowed_ns ? borrowed_ns / estimator->basis_ns : 0;
	estimator->basis_value = kept * estimator->basis_value + (double)block->value;
	estimator->basis_ns = borrowed_ns + (double)block->running_ns;
	return kept;
}

static double block_variance(const struct estimator *estimator)
{
	double share = recent_share(estimator);
	double spread = estimator->block_spread +
	                short_block_weight * lean_of(estimator) * estimator->block_squares;

	return spread * (1 - share) / (share * share);
}

/* The block and the slice that are under way go on as if that time had never been. */
static void book_pause(struct estimator *estimator, const struct counter_reading *now)
{
	struct counter_reading since = difference(&estimator->total.reading, now);
	uint64_t paused_ns = growth(since.running_ns, since.enabled_ns);

	estimator->total.paused_ns += paused_ns;
	estimator->block_start.enabled_ns += paused_ns;
	estimator->slice_start.enabled_ns += paused_ns;
}

void estimator_settle(struct estimator *estimator, const struct counter_reading *now)
{
	if (estimator->is_paused)
		book_pause(estimator, now);

	struct counter_reading block = difference(&estimator->block_start, now);
	struct accum *total = &estimator->total;
	double missed = missed_ns(&block);

	total->wraps += now->value < total->reading.value &&
	                (int64_t)(now->value - total->reading.value) > 0;
	total->reading = *now;
	if (!block.enabled_ns || (!block.running_ns && !estimator->basis_ns))
		return;

	double kept = update_basis(estimator, &block);
	struct correction fill = { missed * estimator->basis_value / estimator->basis_ns, 0 };

	if (estimator->regression)
		fill = regression_end_block(estimator->regression, fill.filled_in, kept);
	total->filled_in += fill.filled_in;
	total->explained_ns += missed;
	total->sliced_ns += estimator->last_ns ? missed : 0;
	total->variance += block_variance(estimator) + fill.variance;

	estimator->block_start = *now;
	estimator->block_slices = 0;
	estimator->block_squares = estimator->block_spread = 0;
}

/*
 * The square of the last few steps' geometric mean, so it is near 0 unless all of them are large.
 * This is known as quadpower variation.
 */
static double note_fluctuation(struct estimator *estimator, double step)
{
	double *last = estimator->last_steps, product = step * last[0] * last[1] * last[2];

	last[2] = last[1];
	last[1] = last[0];
	last[0] = step;
	return sqrt(fabs(product));
}

/* What a step adds to a block's spread. Its slice has not yet become the last. */
typedef double step_weigher(struct estimator *estimator, double step,
                            const struct counter_reading *slice);

static double weigh_turn(struct estimator *estimator, double step,
                         const struct counter_reading *slice)
{
	const double memory = 1 - 1.0 / FEW_SLICES;
	double ns = (double)slice->running_ns, share = recent_share(estimator);

	estimator->lead_ns = estimator->lead_ns * memory + ns - share * (double)slice->enabled_ns;

	double lead = 2 * estimator->lead_ns / (ns + estimator->last_ns);
	double weight = MIN(step_weight + lead_weight * lead * lead, greatest_step_weight);

	/* The block's 1 - share takes slices and waits to be independent, so undo it. */
	double fluctuation_weight = 1 / MAX(1 - share, 1 / greatest_fluctuation_weight);

	return weight * step * step + fluctuation_weight * note_fluctuation(estimator, step);
}

/*
 * Nothing is known of the spacing within it, so all of a step may be error. That errs on the wide
 * side, and more so for an event that seldom waits, hence the limit.
 */
static double weigh_turns(struct estimator *estimator, double step,
                          const struct counter_reading *slice)
{
	(void)slice;
	return step * step / MAX(1, 2 * (1 - recent_share(estimator)));
}

static void end_slice(struct estimator *estimator, const struct counter_reading *now,
                      step_weigher *weigh)
{
	const double memory = 1 - 1.0 / BLOCK_SLICES;
	struct counter_reading slice = difference(&estimator->slice_start, now);
	double value = (double)slice.value, ns = (double)slice.running_ns;

	if (!slice.running_ns)
		return;

	/* The two counts, each less what their common rate would give it, differ by this. */
	double step = 2 * (value * estimator->last_ns - estimator->last_value * ns) /
	              (ns + estimator->last_ns);
	if (estimator->regression)
		step = regression_end_slice(estimator->regression, step,
		                            2 * ns * estimator->last_ns /
		                                    (ns + estimator->last_ns));
	estimator->seen_running_ns = estimator->seen_running_ns * memory + ns;
	estimator->seen_enabled_ns =
		estimator->seen_enabled_ns * memory + MAX((double)slice.enabled_ns, ns);
	estimator->block_squares += step * step;
	estimator->block_spread += weigh(estimator, step, &slice);

	estimator->last_value = value;
	estimator->last_ns = ns;
	estimator->slice_start = *now;
	estimator->total.slices++;
	if (++estimator->block_slices == BLOCK_SLICES)
		estimator_settle(estimator, now);
}

void estimator_discount(struct estimator *estimator, uint64_t ns)
{
	estimator->block_start.running_ns += ns;
}

void estimator_end_slice(struct estimator *estimator, const struct counter_reading *now)
{
	end_slice(estimator, now, weigh_turn);
}

void estimator_end_slices(struct estimator *estimator, const struct counter_reading *now)
{
	end_slice(estimator, now, weigh_turns);
}

void estimator_change_pace(struct estimator *estimator, const struct counter_reading *now,
                           bool has_slices)
{
	struct counter_reading since = difference(&estimator->slice_start, now);

	estimator_settle(estimator, now);

	/* Any time missed from here on is the kernel's doing, of which the variance knows nothing.
	 */
	if (!has_slices)
		estimator->last_value = estimator->last_ns = 0;

	/* A stretch in which nothing was missed is no slice, and says nothing of the share to come.
	 */
	if (since.running_ns && !missed_ns(&since)) {
		estimator->slice_start = *now;
		estimator->seen_running_ns = estimator->seen_enabled_ns = 0;
	}
}

void estimator_set_paused(struct estimator *estimator, const struct counter_reading *now,
                          bool is_paused)
{
	estimator_settle(estimator, now);
	estimator->is_paused = is_paused;
}

static __uint128_t whole_value(const struct accum *accum)
{
	return (__uint128_t)accum->wraps << 64 | accum->reading.value;
}

void accum_add(struct accum *sum, const struct accum *from, const struct accum *to)
{
	struct counter_reading reading = difference(&from->reading, &to->reading);
	uint64_t substituted_ns = growth(from->substituted_ns, to->substituted_ns);

	/* Times of different counters that seem to add up do not prove that nothing was missed. */
	uint64_t doubt_ns = (substituted_ns + PC_NS_PER_MS - 1) / PC_NS_PER_MS;
	__uint128_t value =
		whole_value(sum) + whole_value(to) - MIN(whole_value(from), whole_value(to));

	sum->reading.value = (uint64_t)value;
	sum->wraps = (uint64_t)(value >> 64);
	sum->reading.enabled_ns += reading.enabled_ns;
	sum->reading.running_ns += MIN(reading.running_ns, growth(doubt_ns, reading.enabled_ns));
	sum->substituted_ns += substituted_ns;
	sum->filled_in += to->filled_in - from->filled_in;
	sum->variance += to->variance - from->variance;
	sum->explained_ns += to->explained_ns - from->explained_ns;
	sum->sliced_ns += to->sliced_ns - from->sliced_ns;
	sum->interruptions += to->interruptions - from->interruptions;
	sum->stand_in_ns += growth(from->stand_in_ns, to->stand_in_ns);
	sum->paused_ns += growth(from->paused_ns, to->paused_ns);

	/* Many contexts with a slice or two each say little of how any one of them varies. */
	sum->slices += growth(from->slices + 1, to->slices);
}

bool accum_is_exact(const struct accum *sum)
{
	return !missed_ns(&sum->reading);
}

double accum_coverage(const struct accum *sum)
{
	return accum_is_exact(sum)
	               ? 1
	               : (double)sum->reading.running_ns / (double)sum->reading.enabled_ns;
}

__uint128_t accum_value(const struct accum *sum)
{
	return whole_value(sum) +
	       (accum_is_exact(sum) ? 0 : (uint64_t)MIN(sum->filled_in + 0.5, 0x1p62));
}

bool accum_has_unestimated_time(const struct accum *sum)
{
	return missed_ns(&sum->reading) - (double)sum->paused_ns - sum->explained_ns >
	       0.001 * (double)sum->reading.enabled_ns;
}

double accum_margin(const struct accum *sum)
{
	/* Nothing is known of what a pause left out. */
	if (sum->paused_ns)
		return -1;

	/* An event that no slice saw may still have happened in between, any number of times. */
	if (sum->slices < SLICES_FOR_AN_INTERVAL || !sum->reading.value ||
	    sum->sliced_ns < 0.9 * missed_ns(&sum->reading))
		return -1;

	/* Close to Student's t, for the fewer degrees of freedom that successive differences have.
	 */
	double t = 1.96 + 4 / (double)sum->slices;
	/* The last slice has no successor to differ from, and a program's exit makes it an odd one.
	 */
	double unseen = (systematic_error + 1 / (double)sum->slices) * sum->filled_in;
	return hypot(t * sqrt(MAX(0, sum->variance)), unseen);
}
