#include "daemon/sessions/value.h"

#include <string.h>
#include <sys/param.h>

struct value value_not_counted(const char *reason)
{
	return (struct value){ .status = VALUE_NOT_COUNTED, .margin = -1, .reason = reason };
}

struct value value_at_start(const struct evsel *event)
{
	if (event->is_app)
		return value_not_counted("only the program's own regions and sets can count it");
	if (event->is_withdrawn)
		return value_not_counted("pcd restarted, and no longer offers it on this CPU");
	if (event->event_index < 0)
		return value_not_counted("the kernel withholds it from an unprivileged pcd");
	return (struct value){ .status = event->resolved.gap ? VALUE_PARTIAL : VALUE_EXACT,
		               .coverage = 1,
		               .margin = -1,
		               .reason = event->resolved.gap };
}

static struct progress progress_of(size_t event_index, const struct span *span)
{
	struct progress sum =
		span->carried ? span->carried->accums[event_index] : (struct progress){ 0 };

	for (size_t context = span->first_context; context < span->first_context + span->n_contexts;
	     context++)
		counters_add_progress(span->counters, context, event_index, span->from, span->to,
		                      &sum);
	return sum;
}

/* Why something is missing. *ret_absence says why nothing was counted at all, or is NULL. */
static const char *find_gap(const struct evsel *event, const struct span *span,
                            const char **ret_absence)
{
	const struct counters *counters = span->counters;
	const char *gap = span->carried ? span->carried->gap : span->gap;

	*ret_absence = span->n_contexts || !gap ? "its PMU counts on other CPUs" : gap;
	if (span->carried && (span->carried->present >> event->event_index & 1))
		*ret_absence = NULL;
	for (size_t context = span->first_context; context < span->first_context + span->n_contexts;
	     context++) {
		const struct group *group =
			counters->contexts[context].counter_refs[event->event_index].group;

		if (group && *ret_absence)
			*ret_absence = group->n_parts || group->gaps ? NULL : "the CPU is offline";
		if (group && !group->n_parts && event->resolved.only_on && !group_size(group))
			gap = "the CPU that read a package's counters is offline; restart pcd";
		if (group && group->is_lost)
			gap = "a CPU came back online, and pcd could not count it again";
		if (!gap)
			gap = counters_gap(counters, context);
	}
	return gap;
}

/* What the terms of a sum have in common, or the worst of them. */
struct terms {
	struct value value;
	bool any_counted, any_missed_time, any_blind_spot;
	uint64_t gaps, stand_in_ns;
};

/* Their errors may all point the same way, so margins add up. A difference stops at 0. */
static struct terms add_terms(const struct evsel *event, const struct span *span)
{
	struct terms terms = { .value.coverage = 1 };
	struct value *value = &terms.value;
	uint64_t added = 0, subtracted = 0;
	bool has_margin = false;

	for (size_t i = 0; i < event->resolved.n_terms; i++) {
		struct progress term = progress_of((size_t)event->event_index + i, span);
		int64_t weight = event->resolved.weights[i];
		double margin = progress_is_exact(&term) ? -1 : progress_margin(&term);

		if (i == 0) {
			value->raw = (struct counter_reading){ 0, term.reading.enabled_ns,
				                               term.reading.running_ns };
			terms.gaps = term.gaps;
			terms.stand_in_ns = event->resolved.is_incomplete ? term.stand_in_ns : 0;
		}
		value->raw.value += (uint64_t)weight * term.reading.value;
		*(weight < 0 ? &subtracted : &added) +=
			(uint64_t)labs(weight) * progress_value(&term);
		value->coverage = MIN(value->coverage, progress_coverage(&term));
		value->margin += margin < 0 ? 0 : (double)labs(weight) * margin;
		has_margin |= margin >= 0;

		terms.any_counted |= progress_coverage(&term) > 0;
		terms.any_missed_time |= !progress_is_exact(&term);
		terms.any_blind_spot |= progress_has_blind_spot(&term);
	}
	value->count = added - MIN(added, subtracted);
	if (!has_margin)
		value->margin = -1;
	return terms;
}

struct value value_of(const struct evsel *event, const struct span *span)
{
	if (event->event_index < 0)
		return value_at_start(event);

	const char *absence, *gap = find_gap(event, span, &absence);
	if (absence)
		return value_not_counted(absence);

	struct terms terms = add_terms(event, span);
	struct value value = terms.value;

	if (!gap && terms.gaps)
		gap = "a CPU went offline or came online, and its first moments may be missing";
	if (!gap && terms.stand_in_ns)
		gap = PC_REASON_OTHER_CORES;
	value.gap = gap;
	if (!gap && value.coverage == 0)
		gap = PC_REASON_TERM_STARVED;
	if (!gap && terms.any_blind_spot)
		gap = "on some threads or CPUs it has not had a counter yet; count for longer";
	value.reason = gap ? gap : event->resolved.gap;

	if (!terms.any_counted) {
		value.status = VALUE_NOT_COUNTED;
		value.reason = PC_REASON_STARVED;
	} else if (terms.stand_in_ns && terms.stand_in_ns >= value.raw.running_ns) {
		value.status = VALUE_NOT_COUNTED;
		value.coverage = 0;
	} else if (value.reason) {
		value.status = VALUE_PARTIAL;
	} else if (terms.any_missed_time) {
		value.status = VALUE_ESTIMATED;
	}
	return value;
}

struct tally *tally_new(const struct open_list *open_list)
{
	return calloc(1, sizeof(struct tally) + open_list->n_events * sizeof(struct progress));
}

void tally_free(struct tally *tally)
{
	if (tally)
		free(tally->gap);
	free(tally);
}

void tally_add(struct tally *tally, const struct evlist *evlist, const struct span *span)
{
	struct span whole = *span;

	whole.carried = tally;
	for (const struct evsel *event = evlist->events;
	     event && event < evlist->events + evlist->count; event++) {
		const char *absence;

		if (event->event_index < 0)
			continue;
		tally_note_gap(tally, find_gap(event, &whole, &absence));
		tally->present |= (uint64_t)!absence << event->event_index;
	}
	for (size_t event_index = 0; event_index < evlist->open_list.n_events; event_index++)
		tally->accums[event_index] = progress_of(event_index, &whole);
}

void tally_note_gap(struct tally *tally, const char *reason)
{
	if (reason && !tally->gap)
		tally->gap = strdup(reason);
}
