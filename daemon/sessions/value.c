#include "daemon/sessions/value.h"

static struct value not_counted(const char *reason)
{
	return (struct value){ .status = VALUE_NOT_COUNTED, .reason = reason };
}

struct value value_at_start(const struct selected *event)
{
	if (event->is_app)
		return not_counted("only the program's own regions and sets can count it");
	if (event->slot < 0)
		return not_counted("the kernel withholds it from an unprivileged pcd");
	return (struct value){ .status = event->choice.gap ? VALUE_PARTIAL : VALUE_EXACT,
		               .coverage = 1,
		               .reason = event->choice.gap };
}

struct value value_of(const struct session *session, const struct selected *event,
                      const struct span *span)
{
	const struct counters *counters = session->counters;
	const char *gap = NULL;
	struct tally tally = { 0 };
	bool is_open = false;

	if (event->slot < 0)
		return value_at_start(event);

	for (size_t place = span->first_place; place < span->first_place + span->n_places;
	     place++) {
		is_open |= counters->places[place].taps[event->slot].group != NULL;
		counters_tally(counters, place, (size_t)event->slot, span->from, span->to, &tally);
		if (!gap)
			gap = counters_gap(counters, place, (size_t)event->slot);
	}
	if (!gap)
		gap = event->choice.gap;

	if (!is_open)
		return not_counted("its PMU counts on other CPUs");

	struct value value = { VALUE_EXACT, tally_value(&tally), tally_coverage(&tally), gap,
		               tally };
	if (!tally_is_exact(&tally) && !tally.running_ns) {
		value.status = VALUE_NOT_COUNTED;
		value.reason = PC_REASON_STARVED;
	} else if (gap) {
		value.status = VALUE_PARTIAL;
	} else if (!tally_is_exact(&tally)) {
		value.status = VALUE_ESTIMATED;
	}
	return value;
}
