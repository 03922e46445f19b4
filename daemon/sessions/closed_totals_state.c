/* Saving and restoring a struct closed_totals: see daemon/state.h. */
#include <string.h>

#include "daemon/sessions/value.h"

Saved__Tally *closed_totals_save(struct obstack *arena, const struct evlist *evlist,
                                 const struct interval *interval)
{
	const struct open_list *open_list = &evlist->open_list;
	PC_AUTO(closed_totals_free) struct closed_totals *sum = closed_totals_new(open_list);
	Saved__Tally *saved = arena_message(arena, &saved__tally__descriptor);

	if (!sum)
		return NULL;
	if (interval->carried) {
		memcpy(sum->accums, interval->carried->accums,
		       open_list->n_events * sizeof(*sum->accums));
		sum->present = interval->carried->present;
		closed_totals_mark_partial(sum, interval->carried->partial_reason);
	}
	closed_totals_add(sum, evlist, interval);

	saved->present = sum->present;
	saved->gap = text_save(text_restore(arena, text_save(sum->partial_reason)));
	saved->n_events = saved->n_slots = open_list->n_events;
	saved->events = arena_alloc(arena, open_list->n_events * sizeof(*saved->events));
	saved->slots = arena_alloc(arena, open_list->n_events * sizeof(*saved->slots));
	for (size_t i = 0; i < open_list->n_events; i++) {
		saved->events[i] = encoding_save(arena, &open_list->events[i]);
		saved->slots[i] = accum_save(arena, &sum->accums[i]);
	}
	return saved;
}

bool closed_totals_fits(const Saved__Tally *saved, const struct open_list *open_list)
{
	if (!saved || saved->n_events != open_list->n_events ||
	    saved->n_slots != open_list->n_events)
		return false;
	for (size_t i = 0; i < open_list->n_events; i++)
		if (!encoding_matches_saved(&open_list->events[i], saved->events[i]))
			return false;
	return true;
}

/* The first saved index of this event that is not among those taken, or -1. */
static int find_event_index(const Saved__Tally *saved, const struct encoding *event, uint64_t taken)
{
	for (size_t i = 0; i < saved->n_events && i < saved->n_slots && i < PC_EVENTS_MAX; i++)
		if (!(taken >> i & 1) && encoding_matches_saved(event, saved->events[i]))
			return (int)i;
	return -1;
}

/* All of its terms or none, since a sum of totals from different starts means nothing. */
static bool match_event(const Saved__Tally *saved, const struct evsel *event, uint64_t *taken,
                        int *sources)
{
	int found[RESOLVED_TERMS_MAX];
	uint64_t wanted = *taken;

	for (size_t i = 0; i < event->resolved.n_terms; i++) {
		if (!saved ||
		    (found[i] = find_event_index(saved, &event->resolved.terms[i], wanted)) < 0)
			return false;
		wanted |= UINT64_C(1) << found[i];
	}
	memcpy(sources + event->event_index, found, event->resolved.n_terms * sizeof(*found));
	*taken = wanted;
	return true;
}

struct totals_match closed_totals_match(const Saved__Tally *saved, const struct evlist *evlist)
{
	struct totals_match match = { 0 };
	uint64_t taken = 0;

	for (size_t i = 0; i < PC_EVENTS_MAX; i++)
		match.sources[i] = -1;
	for (size_t i = 0; i < evlist->count; i++) {
		const struct evsel *event = &evlist->events[i];

		if (event->event_index < 0)
			continue;
		bool is_found = match_event(saved, event, &taken, match.sources);
		match.has_any |= is_found;
		match.lacks_any |= !is_found;
	}
	return match;
}

struct closed_totals *closed_totals_take(struct obstack *arena, const Saved__Tally *saved,
                                         const struct evlist *evlist,
                                         const struct totals_match *match)
{
	struct closed_totals *totals = closed_totals_new(&evlist->open_list);

	if (!totals || !saved)
		return totals;
	for (size_t i = 0; i < evlist->open_list.n_events; i++) {
		if (match->sources[i] < 0)
			continue;
		totals->present |= (saved->present >> match->sources[i] & 1) << i;
		totals->accums[i] = accum_restore(saved->slots[match->sources[i]]);
	}
	if (saved->gap.len)
		closed_totals_mark_partial(totals, text_restore(arena, saved->gap));
	return totals;
}

struct closed_totals *closed_totals_restore(struct obstack *arena, const Saved__Tally *saved,
                                            const struct evlist *evlist)
{
	struct totals_match match = closed_totals_match(saved, evlist);
	struct closed_totals *totals = closed_totals_take(arena, saved, evlist, &match);

	if (totals && match.lacks_any) {
		free(PC_MOVE(totals->partial_reason));
		closed_totals_mark_partial(totals,
		                           "pcd restarted with other definitions of some events, "
		                           "and those began again from 0");
	}
	return totals;
}
