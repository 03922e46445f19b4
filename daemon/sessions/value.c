#include "daemon/sessions/value.h"

static struct value not_counted(const char *reason)
{
	return (struct value){ .status = VALUE_NOT_COUNTED, .reason = reason };
}

struct value value_of(const struct session *session, const struct selected *event,
                      const struct span *span)
{
	const struct counters *counters = session->counters;
	const char *gap = NULL;
	struct tally tally = { 0 };
	bool is_open = false;

	if (event->slot < 0)
		return not_counted("the kernel withholds it from an unprivileged pcd");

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
	if (!tally_is_exact(&tally) && !tally.running_ns)
		return not_counted(
			"it never got a hardware counter; count fewer events, or for longer");

	enum value_status status = tally_is_exact(&tally) ? VALUE_EXACT : VALUE_ESTIMATED;
	return (struct value){ gap ? VALUE_PARTIAL : status, tally_value(&tally),
		               tally_coverage(&tally), gap };
}
