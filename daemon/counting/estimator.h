/*
 * From a counter that ran only some of the time to an estimate with an error bar. Pure arithmetic.
 *
 * Time is cut into blocks of a few slices, and each block's missing time is filled in at that
 * block's own rate. So a change in the program, or in the competition for counters, distorts
 * nothing else. A block is never revised, and every read closes one: estimates only grow.
 *
 * Where a reference counter ran all the while, regression.h corrects each block by what that saw.
 *
 * A group's slices are about evenly spaced, which is a systematic sample. Its variance is taken
 * from the steps between successive slices, less what the reference explains of them. A step that
 * stands alone does little harm, since only its moment is in doubt. Steps at every slice show that
 * the program changes about as fast as the slices come, or faster, and so weigh far more.
 */
#pragma once

#include "daemon/counting/regression.h"
#include "daemon/state.h"

/*
 * One event in one context. Enabled is the time it was wanted, running the time it had a counter.
 */
struct counter_reading {
	uint64_t value;
	uint64_t enabled_ns;
	uint64_t running_ns;
};

/* How much a count or a time has grown. One that has gone back has not grown at all. */
static inline uint64_t growth(uint64_t from, uint64_t to)
{
	return to > from ? to - from : 0;
}

/* All of it adds up over time and over contexts, so any stretch is a difference of two. */
struct accum {
	struct counter_reading reading;
	uint64_t wraps;      /* of its value, past 2^64. Energy does so at 4.3 GJ */
	double filled_in;    /* the estimate for the time that it missed */
	double variance;     /* of that */
	double explained_ns; /* the part of the missed time that is filled in */
	double sliced_ns;    /* the part of that which the variance speaks for */
	uint64_t slices;
	uint64_t interruptions;  /* times that the kernel dropped the event */
	uint64_t stand_in_ns;    /* running time on kinds of core that do not count it */
	uint64_t substituted_ns; /* running time that other counters saw instead */
	uint64_t paused_ns;      /* missed time that fell in a pause, and is never filled in */
};

/* Every field is saved. A message that is missing gives zeros. */
Saved__Progress *accum_save(struct obstack *arena, const struct accum *accum);
struct accum accum_restore(const Saved__Progress *saved);

struct estimator {
	struct accum total; /* all that is saved of it */

	struct counter_reading block_start;
	unsigned block_slices;
	double block_squares, block_spread; /* of its steps: as they are, and as they weigh */

	struct counter_reading slice_start;
	double last_value, last_ns; /* of the slice before */
	double last_steps[3];
	double lead_ns;               /* by which recent slices have run ahead of an even spacing */
	double basis_value, basis_ns; /* what the last block's rate came from */
	double seen_running_ns, seen_enabled_ns; /* of recent slices, and the waits before them */
	bool is_paused;

	struct regression *regression; /* NULL until it has a reference; its holder frees it */
};

/* Goes on from where it last settled, knowing nothing of what came before. */
void estimator_restart(struct estimator *estimator);

/* So much of the running time that the kernel has lately reported is to be taken as missed. */
void estimator_discount(struct estimator *estimator, uint64_t ns);

void estimator_end_slice(struct estimator *estimator, const struct counter_reading *now);

/* For an event that is not read at each turn: all since the last call count as one slice. */
void estimator_end_slices(struct estimator *estimator, const struct counter_reading *now);

/* Call when the share of the time that the event gets may be about to change. */
void estimator_change_pace(struct estimator *estimator, const struct counter_reading *now,
                           bool has_slices);

/* Settles. From then on, missed time is booked as paused and not filled in, or no longer so. */
void estimator_set_paused(struct estimator *estimator, const struct counter_reading *now,
                          bool is_paused);

/* Brings estimator->total up to now. The value must have grown by less than 2^63. */
void estimator_settle(struct estimator *estimator, const struct counter_reading *now);

/* Adds "to" less "from". Start from zero. */
void accum_add(struct accum *sum, const struct accum *from, const struct accum *to);

/* The rest is for such sums. The coverage of a target that never ran is 1: nothing was missed. */
bool accum_is_exact(const struct accum *sum);
double accum_coverage(const struct accum *sum);
__uint128_t accum_value(const struct accum *sum);

/* Whether a real share of the time is in contexts that have had no turn to estimate it from. */
bool accum_has_unestimated_time(const struct accum *sum);

/* Half the width of the 95% interval, or below 0 where none can be given. */
double accum_margin(const struct accum *sum);
