#include "libclient/regions/estimate.h"

#include <math.h>
#include <sys/param.h>

enum {
	BLOCK_SLICES = 32,
	/* A block with fewer borrows a millisecond of the one before for each that it lacks. */
	FEW_SLICES = 8,
	SLICES_FOR_A_MARGIN = 20,
	/* After this long with no gap, the events have ceased to take turns. */
	LONGEST_SLICE_MS = 200,
	/* A glimpse is scaled up by no more than this, since too high a value would stay. */
	GLIMPSE_NS = 100000,
	GLIMPSE_SCALE_MAX = 20,
};

/* Switching a counter costs the same in every slice, so no variation shows it. */
static const double systematic_error = 0.001;

/* In whole numbers, since the region around this one may be counting floating-point operations. */
static int64_t scale(int64_t value, int64_t by, int64_t over)
{
	__extension__ __int128 scaled = over > 0 ? ((__int128)value * by + over / 2) / over : 0;

	return (int64_t)MAX(MIN(scaled, INT64_MAX / 4), INT64_MIN / 4);
}

/* What the block's rate is taken from. */
static struct pc_counted basis_of_block(const struct pc_estimate *estimate)
{
	const struct pc_counted *block = &estimate->block, *last = &estimate->last_block;
	int64_t lacking_ns = MAX(0, FEW_SLICES - estimate->block_slices) * (int64_t)PC_NS_PER_MS;
	int64_t borrowed_ns = MIN(last->running_ns, lacking_ns);

	return (struct pc_counted){ block->value +
		                            scale(last->value, borrowed_ns, last->running_ns),
		                    block->running_ns + borrowed_ns };
}

static bool has_only_a_glimpse(const struct pc_estimate *estimate)
{
	int64_t seen_ns = estimate->block.running_ns + estimate->last_block.running_ns;

	return !estimate->settled && seen_ns < GLIMPSE_NS &&
	       estimate->block_lost_ns > GLIMPSE_SCALE_MAX * seen_ns;
}

static int64_t filled_in_block(const struct pc_estimate *estimate)
{
	struct pc_counted basis = basis_of_block(estimate);

	return scale(basis.value, estimate->block_lost_ns, basis.running_ns);
}

/* The slices are a sample of the block's time. */
static double variance_of_block(const struct pc_estimate *estimate)
{
	double running = (double)estimate->block.running_ns, lost = (double)estimate->block_lost_ns;

	return running > 0 ? estimate->block_squares * lost * (running + lost) / (running * running)
	                   : 0;
}

static void end_block(struct pc_estimate *estimate)
{
	estimate->settled += filled_in_block(estimate);
	estimate->variance += variance_of_block(estimate);
	estimate->last_block = estimate->block;
	estimate->block = (struct pc_counted){ 0 };
	estimate->block_lost_ns = 0;
	estimate->block_slices = 0;
	estimate->block_squares = 0;
}

static void end_slice(struct pc_estimate *estimate)
{
	double value = (double)estimate->slice.value, ns = (double)estimate->slice.running_ns;
	double last_value = (double)estimate->last_slice.value;
	double last_ns = (double)estimate->last_slice.running_ns;

	/* The two counts, each less what their common rate would give it, differ by this. */
	double step = 2 * (value * last_ns - last_value * ns) / (ns + last_ns);
	estimate->block_squares += step * step / 2;
	estimate->last_slice = estimate->slice;
	estimate->slice = (struct pc_counted){ 0 };
	estimate->slices++;
	if (++estimate->block_slices == BLOCK_SLICES)
		end_block(estimate);
}

void pc_estimate_begin(struct pc_estimate *estimate, const struct pc_counter_reading *sum,
                       int64_t wall_ns, uint64_t calls)
{
	*estimate = (struct pc_estimate){ .last_block = { sum->value, wall_ns - sum->away_ns } };
	estimate->values[calls % 2] = sum->value;
}

/* In a shorter call, pcd's estimate rests on what the program did outside the phase. */
static bool daemon_has_estimated(const struct pc_daemon_estimate *call)
{
	return call->slices >= SLICES_FOR_A_MARGIN;
}

bool pc_estimate_one_call(const struct pc_counter_reading *call, int64_t wall_ns,
                          const struct pc_daemon_estimate *by_daemon, int64_t *ret)
{
	if (!daemon_has_estimated(by_daemon))
		return pc_counter_reading_scale(call, wall_ns, ret);
	*ret = call->value + (int64_t)by_daemon->filled_in;
	return true;
}

/* Its margins are cumulative, so their difference lacks the errors that do not add up that way. */
static void take_from_daemon(struct pc_estimate *estimate, const struct pc_daemon_estimate *call)
{
	double unseen = (systematic_error + 1 / call->slices) * call->filled_in;

	estimate->settled += (int64_t)call->filled_in;
	estimate->from_daemon += (int64_t)call->filled_in;
	estimate->daemon_margin += MAX(0, call->squared_margin) + unseen * unseen;
}

static void time_call(struct pc_timed_calls *calls, int64_t ns)
{
	calls->calls++;
	calls->ns += ns;
}

void pc_estimate_add_call(struct pc_estimate *estimate, const struct pc_counter_reading *call,
                          int64_t wall_ns, const struct pc_daemon_estimate *by_daemon)
{
	int64_t lost_ns = MAX(0, call->lost_ns);
	int64_t running_ns = MAX(0, wall_ns - call->away_ns - lost_ns);
	bool ends_slice = lost_ns && estimate->slice.running_ns;

	if (daemon_has_estimated(by_daemon)) {
		take_from_daemon(estimate, by_daemon);
		return;
	}

	estimate->block.value += call->value;
	estimate->block.running_ns += running_ns;
	estimate->block_lost_ns += lost_ns;
	estimate->slice.value += call->value;
	estimate->slice.running_ns += running_ns;

	estimate->running_ns += running_ns;
	estimate->sampled_ns += !lost_ns || by_daemon->slices > 0 ? running_ns : 0;
	if (!lost_ns || !running_ns)
		time_call(lost_ns ? &estimate->missed : &estimate->counted, lost_ns + running_ns);

	if (ends_slice) {
		end_slice(estimate);
	} else if (!lost_ns &&
	           estimate->slice.running_ns > LONGEST_SLICE_MS * (int64_t)PC_NS_PER_MS) {
		end_block(estimate);
		estimate->slice = (struct pc_counted){ 0 };
	}
}

/* A term that is subtracted counts down, and so has no highest value to keep. */
void pc_estimate_publish(struct pc_estimate *estimate, int64_t sum, uint64_t calls)
{
	estimate->is_unfilled = has_only_a_glimpse(estimate);

	int64_t value =
		sum + estimate->settled + (estimate->is_unfilled ? 0 : filled_in_block(estimate));
	estimate->excess = sum < 0 ? 0 : MAX(0, estimate->values[(calls + 1) % 2] - value);
	estimate->values[calls % 2] = value + estimate->excess;
}

/*
 * The calls that were missed should take as long as those that were counted. If they do not, they
 * are other work, or their reads took longer, and to fill them in by time may be that far out.
 */
static double mismatch_of_calls(const struct pc_estimate *estimate)
{
	const struct pc_timed_calls *counted = &estimate->counted, *missed = &estimate->missed;

	if (counted->calls < SLICES_FOR_A_MARGIN || missed->calls < SLICES_FOR_A_MARGIN)
		return 0;
	return fabs((double)counted->ns * (double)missed->calls /
	                    ((double)missed->ns * (double)counted->calls) -
	            1);
}

static double margin_of(const struct pc_estimate *estimate, double filled_in)
{
	double own = fabs(filled_in - (double)estimate->from_daemon);
	double slices = (double)estimate->slices, given = sqrt(estimate->daemon_margin);

	/* A little that has no margin can be counted as wholly uncertain. */
	if (slices < SLICES_FOR_A_MARGIN || estimate->sampled_ns < estimate->running_ns / 2)
		return own <= given ? given + own : 0;

	/* Close to Student's t. The last slice has no successor to differ from. */
	double t = 1.96 + 4 / slices;
	double unseen = (systematic_error + 1 / slices + mismatch_of_calls(estimate)) * own;
	return sqrt(t * t * (estimate->variance + variance_of_block(estimate)) + unseen * unseen +
	            given * given);
}

void pc_estimate_apply(const struct pc_estimate *estimate, const struct pc_counter_reading *sum,
                       uint64_t calls, struct pc_value *value)
{
	if (sum->lost_ns <= 0 || value->status == PC_NOT_COUNTED)
		return;
	value->count = estimate->values[calls % 2];
	if (estimate->is_unfilled && value->status == PC_ESTIMATED) {
		value->status = PC_PARTIAL;
		value->reason =
			"it has had a counter for only a moment; count fewer events, or for longer";
	}

	/* An event that no slice saw may still have happened in between, any number of times. */
	double margin = margin_of(estimate, (double)value->count - (double)sum->value);
	if (value->status == PC_ESTIMATED && sum->value && margin > 0 && isfinite(margin))
		value->margin = margin + fabs((double)estimate->excess);
}
