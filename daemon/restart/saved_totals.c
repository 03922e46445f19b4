#include "daemon/restart/saved_totals.h"

#include <math.h>
#include <string.h>

ProtobufCBinaryData save_text(const char *text)
{
	return (ProtobufCBinaryData){ text ? strlen(text) : 0, (uint8_t *)text };
}

char *load_text(struct obstack *arena, ProtobufCBinaryData saved)
{
	char *text = arena_alloc(arena, saved.len + 1);

	if (saved.len)
		memcpy(text, saved.data, saved.len);
	text[saved.len] = '\0';
	return text;
}

Saved__Encoding *save_encoding(struct obstack *arena, const struct encoding *encoding)
{
	Saved__Encoding *saved = arena_message(arena, &saved__encoding__descriptor);

	saved->type = encoding->type;
	saved->modes = encoding->modes;
	saved->config = encoding->config[0];
	saved->config1 = encoding->config[1];
	saved->config2 = encoding->config[2];
	return saved;
}

struct encoding load_encoding(const Saved__Encoding *saved)
{
	if (!saved)
		return (struct encoding){ 0 };
	return (struct encoding){ saved->type,
		                  saved->modes,
		                  { saved->config, saved->config1, saved->config2 } };
}

Saved__Progress *save_accum(struct obstack *arena, const struct accum *accum)
{
	Saved__Progress *saved = arena_message(arena, &saved__progress__descriptor);

	saved->value = accum->reading.value;
	saved->enabled_ns = accum->reading.enabled_ns;
	saved->running_ns = accum->reading.running_ns;
	saved->filled_in = accum->filled_in;
	saved->variance = accum->variance;
	saved->explained_ns = accum->explained_ns;
	saved->sliced_ns = accum->sliced_ns;
	saved->slices = accum->slices;
	saved->gaps = accum->interruptions;
	saved->substituted_ns = accum->substituted_ns;
	saved->stand_in_ns = accum->stand_in_ns;
	return saved;
}

static double sane(double amount)
{
	return isfinite(amount) && amount > 0 ? amount : 0;
}

struct accum load_accum(const Saved__Progress *saved)
{
	if (!saved)
		return (struct accum){ 0 };
	return (struct accum){
		.reading = { saved->value, saved->enabled_ns, saved->running_ns },
		.filled_in = sane(saved->filled_in),
		.variance = sane(saved->variance),
		.explained_ns = sane(saved->explained_ns),
		.sliced_ns = sane(saved->sliced_ns),
		.slices = saved->slices,
		.interruptions = saved->gaps,
		.substituted_ns = saved->substituted_ns,
		.stand_in_ns = saved->stand_in_ns,
	};
}

Saved__Tally *save_totals(struct obstack *arena, const struct evlist *evlist,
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
	saved->gap = save_text(load_text(arena, save_text(sum->partial_reason)));
	saved->n_events = saved->n_slots = open_list->n_events;
	saved->events = arena_alloc(arena, open_list->n_events * sizeof(*saved->events));
	saved->slots = arena_alloc(arena, open_list->n_events * sizeof(*saved->slots));
	for (size_t i = 0; i < open_list->n_events; i++) {
		saved->events[i] = save_encoding(arena, &open_list->events[i]);
		saved->slots[i] = save_accum(arena, &sum->accums[i]);
	}
	return saved;
}

bool closed_totals_fits(const Saved__Tally *saved, const struct open_list *open_list)
{
	if (!saved || saved->n_events != open_list->n_events ||
	    saved->n_slots != open_list->n_events)
		return false;
	for (size_t i = 0; i < open_list->n_events; i++) {
		struct encoding event = load_encoding(saved->events[i]);

		if (memcmp(&event, &open_list->events[i], sizeof(event)) != 0)
			return false;
	}
	return true;
}

/* The first saved index of this event that is not among those taken, or -1. */
static int find_event_index(const Saved__Tally *saved, const struct encoding *event, uint64_t taken)
{
	for (size_t i = 0; i < saved->n_events && i < saved->n_slots && i < PC_EVENTS_MAX; i++) {
		struct encoding found = load_encoding(saved->events[i]);

		if (!(taken >> i & 1) && memcmp(&found, event, sizeof(found)) == 0)
			return (int)i;
	}
	return -1;
}

/* All of its terms or none, since a sum of totals from different starts means nothing. */
static bool load_event(const Saved__Tally *saved, const struct evsel *event, uint64_t *taken,
                       struct closed_totals *totals)
{
	int event_indexes[PRESET_TERMS_MAX];

	for (size_t i = 0; i < event->resolved.n_terms; i++) {
		if (!saved || (event_indexes[i] = find_event_index(saved, &event->resolved.terms[i],
		                                                   *taken)) < 0)
			return false;
		*taken |= UINT64_C(1) << event_indexes[i];
	}
	for (size_t i = 0; i < event->resolved.n_terms; i++) {
		size_t event_index = (size_t)event->event_index + i;

		totals->present |= (saved->present >> event_indexes[i] & 1) << event_index;
		totals->accums[event_index] = load_accum(saved->slots[event_indexes[i]]);
	}
	return true;
}

struct closed_totals *load_totals(struct obstack *arena, const Saved__Tally *saved,
                                  const struct evlist *evlist)
{
	struct closed_totals *totals = closed_totals_new(&evlist->open_list);
	uint64_t taken = 0;

	for (size_t i = 0; totals && i < evlist->count; i++)
		if (!load_event(saved, &evlist->events[i], &taken, totals))
			closed_totals_mark_partial(
				totals, "pcd restarted with other definitions of some events, "
					"and those began again from 0");
	if (totals && saved && saved->gap.len)
		closed_totals_mark_partial(totals, load_text(arena, saved->gap));
	return totals;
}
