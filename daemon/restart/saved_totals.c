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

Saved__Progress *save_progress(struct obstack *arena, const struct progress *progress)
{
	Saved__Progress *saved = arena_message(arena, &saved__progress__descriptor);

	saved->value = progress->reading.value;
	saved->enabled_ns = progress->reading.enabled_ns;
	saved->running_ns = progress->reading.running_ns;
	saved->filled_in = progress->filled_in;
	saved->variance = progress->variance;
	saved->explained_ns = progress->explained_ns;
	saved->sliced_ns = progress->sliced_ns;
	saved->slices = progress->slices;
	saved->gaps = progress->gaps;
	saved->substituted_ns = progress->substituted_ns;
	saved->stand_in_ns = progress->stand_in_ns;
	return saved;
}

static double sane(double amount)
{
	return isfinite(amount) && amount > 0 ? amount : 0;
}

struct progress load_progress(const Saved__Progress *saved)
{
	if (!saved)
		return (struct progress){ 0 };
	return (struct progress){
		.reading = { saved->value, saved->enabled_ns, saved->running_ns },
		.filled_in = sane(saved->filled_in),
		.variance = sane(saved->variance),
		.explained_ns = sane(saved->explained_ns),
		.sliced_ns = sane(saved->sliced_ns),
		.slices = saved->slices,
		.gaps = saved->gaps,
		.substituted_ns = saved->substituted_ns,
		.stand_in_ns = saved->stand_in_ns,
	};
}

Saved__Tally *save_tally(struct obstack *arena, const struct evlist *evlist,
                         const struct span *span)
{
	const struct open_list *open_list = &evlist->open_list;
	PC_AUTO(tally_free) struct tally *sum = tally_new(open_list);
	Saved__Tally *saved = arena_message(arena, &saved__tally__descriptor);

	if (!sum)
		return NULL;
	if (span->carried) {
		memcpy(sum->accums, span->carried->accums,
		       open_list->n_events * sizeof(*sum->accums));
		sum->present = span->carried->present;
		tally_note_gap(sum, span->carried->gap);
	}
	tally_add(sum, evlist, span);

	saved->present = sum->present;
	saved->gap = save_text(load_text(arena, save_text(sum->gap)));
	saved->n_events = saved->n_slots = open_list->n_events;
	saved->events = arena_alloc(arena, open_list->n_events * sizeof(*saved->events));
	saved->slots = arena_alloc(arena, open_list->n_events * sizeof(*saved->slots));
	for (size_t i = 0; i < open_list->n_events; i++) {
		saved->events[i] = save_encoding(arena, &open_list->events[i]);
		saved->slots[i] = save_progress(arena, &sum->accums[i]);
	}
	return saved;
}

bool tally_fits(const Saved__Tally *saved, const struct open_list *open_list)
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
                       struct tally *tally)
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

		tally->present |= (saved->present >> event_indexes[i] & 1) << event_index;
		tally->accums[event_index] = load_progress(saved->slots[event_indexes[i]]);
	}
	return true;
}

struct tally *load_tally(struct obstack *arena, const Saved__Tally *saved,
                         const struct evlist *evlist)
{
	struct tally *tally = tally_new(&evlist->open_list);
	uint64_t taken = 0;

	for (size_t i = 0; tally && i < evlist->count; i++)
		if (!load_event(saved, &evlist->events[i], &taken, tally))
			tally_note_gap(tally,
			               "pcd restarted with other definitions of some events, "
			               "and those began again from 0");
	if (tally && saved && saved->gap.len)
		tally_note_gap(tally, load_text(arena, saved->gap));
	return tally;
}
