/* Saving and restoring a struct accum: see daemon/state.h. */
#include <math.h>

#include "daemon/counting/estimator.h"

_Static_assert(sizeof(struct accum) == 13 * sizeof(uint64_t), "a new field must be saved here");

Saved__Progress *accum_save(struct obstack *arena, const struct accum *accum)
{
	Saved__Progress *saved = arena_message(arena, &saved__progress__descriptor);

	saved->value = accum->reading.value;
	saved->enabled_ns = accum->reading.enabled_ns;
	saved->running_ns = accum->reading.running_ns;
	saved->wraps = accum->wraps;
	saved->filled_in = accum->filled_in;
	saved->variance = accum->variance;
	saved->explained_ns = accum->explained_ns;
	saved->sliced_ns = accum->sliced_ns;
	saved->slices = accum->slices;
	saved->gaps = accum->interruptions;
	saved->substituted_ns = accum->substituted_ns;
	saved->stand_in_ns = accum->stand_in_ns;
	saved->paused_ns = accum->paused_ns;
	return saved;
}

static double sane(double amount)
{
	return isfinite(amount) && amount > 0 ? amount : 0;
}

struct accum accum_restore(const Saved__Progress *saved)
{
	if (!saved)
		return (struct accum){ 0 };
	return (struct accum){
		.reading = { saved->value, saved->enabled_ns, saved->running_ns },
		.wraps = saved->wraps,
		.filled_in = sane(saved->filled_in),
		.variance = sane(saved->variance),
		.explained_ns = sane(saved->explained_ns),
		.sliced_ns = sane(saved->sliced_ns),
		.slices = saved->slices,
		.interruptions = saved->gaps,
		.substituted_ns = saved->substituted_ns,
		.stand_in_ns = saved->stand_in_ns,
		.paused_ns = saved->paused_ns,
	};
}
