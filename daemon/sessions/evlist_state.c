/* Saving and restoring a struct evlist: see daemon/state.h. */
#include <string.h>

#include "daemon/events/pmu.h"
#include "daemon/sessions/evlist.h"

static Saved__Row *save_row(struct obstack *arena, const struct evsel *row)
{
	Saved__Row *saved = arena_message(arena, &saved__row__descriptor);
	const struct resolved_event *resolved = &row->resolved;

	saved->spelling = text_save(row->spelling);
	saved->event_index = row->event_index;
	saved->is_app = row->is_app;
	saved->is_withdrawn = row->is_withdrawn;
	saved->term_of = (uint32_t)row->term_of;
	saved->n_weights = resolved->n_terms;
	saved->weights = (int32_t *)resolved->weights;
	saved->takes_turns = resolved->takes_turns;
	saved->is_incomplete = resolved->is_incomplete;
	saved->modes = resolved->modes;
	saved->unit = text_save(resolved->unit);
	saved->scale = resolved->scale;
	saved->only_on_pmu = resolved->only_on != NULL;
	saved->lacks_kernel_faults = resolved->partial_reason != NULL;
	return saved;
}

Saved__Evlist *evlist_save(struct obstack *arena, const struct evlist *evlist)
{
	Saved__Evlist *saved = arena_message(arena, &saved__evlist__descriptor);

	saved->n_events = evlist->open_list.n_events;
	saved->events = arena_alloc(arena, saved->n_events * sizeof(*saved->events));
	for (size_t i = 0; i < saved->n_events; i++)
		saved->events[i] = encoding_save(arena, &evlist->open_list.events[i]);
	saved->members = evlist->open_list.members;

	saved->n_rows = evlist->count;
	saved->rows = arena_alloc(arena, saved->n_rows * sizeof(*saved->rows));
	for (size_t i = 0; i < saved->n_rows; i++)
		saved->rows[i] = save_row(arena, &evlist->events[i]);

	saved->n_metrics = evlist->n_metrics;
	saved->metrics = arena_alloc(arena, saved->n_metrics * sizeof(*saved->metrics));
	for (size_t i = 0; i < saved->n_metrics; i++) {
		Saved__Metric *metric = saved->metrics[i] =
			arena_message(arena, &saved__metric__descriptor);

		metric->name = (char *)evlist->metrics[i].formula->name;
		metric->numerator_row = (uint32_t)evlist->metrics[i].rows[0];
		metric->denominator_row = (uint32_t)evlist->metrics[i].rows[1];
	}

	saved->list = text_save(evlist->list);
	saved->missing = text_save(evlist->missing);
	saved->missing_reason = text_save(evlist->missing_reason);
	return saved;
}

static bool restore_terms(const Saved__Row *saved, struct open_list *open_list,
                          struct resolved_event *resolved)
{
	size_t first = (size_t)saved->event_index, count = saved->n_weights;

	if (!count || count > PRESET_TERMS_MAX || first + count > open_list->n_events)
		return false;
	resolved->n_terms = count;
	memcpy(resolved->terms, open_list->events + first, count * sizeof(*resolved->terms));
	memcpy(resolved->weights, saved->weights, count * sizeof(*resolved->weights));

	const struct pmu *pmu =
		saved->only_on_pmu ? pmu_by_type(resolved->terms[count - 1].type) : NULL;
	resolved->only_on = pmu ? &pmu->cpus : NULL;
	for (size_t i = first; i < first + count; i++)
		open_list->only_on[i] = resolved->only_on;
	return pmu || !saved->only_on_pmu;
}

static bool restore_row(struct obstack *arena, const Saved__Row *saved, struct evlist *evlist)
{
	struct evsel *row = &evlist->events[evlist->count++];

	*row = (struct evsel){
		.spelling = strdup(text_restore(arena, saved->spelling)),
		.resolved = { .takes_turns = saved->takes_turns,
		              .is_incomplete = saved->is_incomplete,
		              .modes = saved->modes & PC_MODE_BOTH,
		              .scale = saved->scale,
		              .partial_reason =
		                      saved->lacks_kernel_faults ? REASON_NO_KERNEL_FAULTS : NULL },
		.event_index = -1,
		.is_app = saved->is_app,
		.is_withdrawn = saved->is_withdrawn,
		.term_of = saved->term_of,
	};
	snprintf(row->resolved.unit, sizeof(row->resolved.unit), "%s",
	         text_restore(arena, saved->unit));
	if (saved->event_index >= 0 && !restore_terms(saved, &evlist->open_list, &row->resolved))
		return false;
	row->event_index = saved->event_index < 0 ? -1 : saved->event_index;
	return row->spelling;
}

static bool restore_metric(const Saved__Metric *saved, struct evlist *evlist)
{
	const struct metric *formula = metrics;

	while (formula->name && strcmp(formula->name, saved->name) != 0)
		formula++;
	evlist->metrics[evlist->n_metrics++] =
		(struct evlist_metric){ formula, { saved->numerator_row, saved->denominator_row } };
	return formula->name && saved->numerator_row < evlist->count &&
	       saved->denominator_row < evlist->count;
}

struct evlist *evlist_restore(struct obstack *arena, const Saved__Evlist *saved)
{
	if (!saved || saved->n_events > PC_EVENTS_MAX || saved->n_rows > PC_EVENTS_MAX ||
	    saved->n_metrics > PC_METRICS_MAX)
		return NULL;

	PC_AUTO(evlist_free) struct evlist *evlist = calloc(1, sizeof(*evlist));
	if (!evlist || !(evlist->events = calloc(saved->n_rows + 1, sizeof(*evlist->events))) ||
	    !(evlist->list = strdup(text_restore(arena, saved->list))))
		return NULL;
	snprintf(evlist->missing, sizeof(evlist->missing), "%s",
	         text_restore(arena, saved->missing));
	if (saved->missing_reason.len)
		evlist->missing_reason = strdup(text_restore(arena, saved->missing_reason));

	evlist->open_list.n_events = saved->n_events;
	evlist->open_list.members = saved->members;
	for (size_t i = 0; i < saved->n_events; i++)
		evlist->open_list.events[i] = encoding_restore(saved->events[i]);
	for (size_t i = 0; i < saved->n_rows; i++)
		if (!restore_row(arena, saved->rows[i], evlist))
			return NULL;
	for (size_t i = 0; i < saved->n_metrics; i++)
		if (!restore_metric(saved->metrics[i], evlist))
			return NULL;
	return PC_MOVE(evlist);
}
