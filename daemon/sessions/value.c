#include "daemon/sessions/value.h"

#include <string.h>
#include <sys/param.h>

#define REASON_PAUSED "root paused counting for a time, to free the counters for another tool"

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
	if (event->event_index < 0 && event->resolved.is_of_socket)
		return value_not_counted("it is a whole socket's, so only a command's or a "
		                         "session's totals have it");
	if (event->event_index < 0)
		return value_not_counted("the kernel withholds it from an unprivileged pcd");
	return (struct value){ .status =
		                       event->resolved.partial_reason ? VALUE_PARTIAL : VALUE_EXACT,
		               .coverage = 1,
		               .margin = -1,
		               .reason = event->resolved.partial_reason };
}

static struct accum accum_of(size_t event_index, const struct interval *interval)
{
	struct accum sum =
		interval->carried ? interval->carried->accums[event_index] : (struct accum){ 0 };

	for (size_t context = interval->first_context;
	     context < interval->first_context + interval->n_contexts; context++)
		counters_add_accum(interval->counters, context, event_index, interval->from,
		                   interval->to, &sum);
	return sum;
}

/* Such an event is counted by one CPU on behalf of its whole package. */
static bool is_of_package(const struct resolved_event *event)
{
	return event->only_on && !encodings_on_core(event->terms, event->n_terms);
}

/* That of its first term in the context, since another socket's CPU may have other terms. */
static struct counter_status status_of_terms(const struct evsel *event,
                                             const struct counters *counters, size_t context)
{
	struct counter_status status = { 0 };

	for (size_t i = 0; !status.is_present && i < event->resolved.n_terms; i++)
		status = counters_status(counters, context, (size_t)event->event_index + i);
	return status;
}

/* Why something is missing. *ret_missing_reason says why nothing was counted at all, or is NULL. */
static const char *find_partial_reason(const struct evsel *event, const struct interval *interval,
                                       const char **ret_missing_reason)
{
	const struct counters *counters = interval->counters;
	const char *partial_reason =
		interval->carried ? interval->carried->partial_reason : interval->partial_reason;

	*ret_missing_reason = interval->n_contexts || !partial_reason
	                              ? "its PMU counts on other CPUs"
	                              : partial_reason;
	if (interval->carried && (interval->carried->present >> event->event_index & 1))
		*ret_missing_reason = NULL;
	for (size_t context = interval->first_context;
	     context < interval->first_context + interval->n_contexts; context++) {
		struct counter_status status = status_of_terms(event, counters, context);

		if (status.is_present && *ret_missing_reason)
			*ret_missing_reason = status.was_ever_open ? NULL : "the CPU is offline";
		if (status.is_present && !status.is_open && is_of_package(&event->resolved))
			partial_reason =
				"the CPU that read a package's counters is offline; restart pcd";
		if (status.is_lost)
			partial_reason = "a CPU came back online, and pcd could not count it again";
		if (!partial_reason)
			partial_reason = counters_partial_reason(counters, context);
	}
	return partial_reason;
}

/* What the terms of a sum have in common, or the worst of them. */
struct terms {
	struct value value;
	bool any_counted, any_missed_time, any_unestimated_time;
	uint64_t interruptions, stand_in_ns, paused_ns;
};

/* Their errors may all point the same way, so margins add up. A difference stops at 0. */
static struct terms add_terms(const struct evsel *event, const struct interval *interval)
{
	struct terms terms = { .value.coverage = 1 };
	struct value *value = &terms.value;
	__uint128_t added = 0, subtracted = 0;

	for (size_t i = 0; i < event->resolved.n_terms; i++) {
		struct accum term = accum_of((size_t)event->event_index + i, interval);
		int64_t weight = event->resolved.weights[i];
		double margin = accum_is_exact(&term) ? -1 : accum_margin(&term);

		if (i == 0 || (!value->raw.enabled_ns && is_of_package(&event->resolved))) {
			value->raw =
				(struct counter_reading){ value->raw.value, term.reading.enabled_ns,
				                          term.reading.running_ns };
			terms.interruptions = term.interruptions;
			terms.stand_in_ns = event->resolved.is_incomplete ? term.stand_in_ns : 0;
		}
		value->raw.value += (uint64_t)weight * term.reading.value;
		*(weight < 0 ? &subtracted : &added) += (uint64_t)labs(weight) * accum_value(&term);
		value->coverage = MIN(value->coverage, accum_coverage(&term));
		value->margin += margin < 0 ? 0 : (double)labs(weight) * margin;
		if (margin >= 0)
			value->slices =
				value->slices ? MIN(value->slices, term.slices) : term.slices;
		terms.paused_ns += term.paused_ns;

		terms.any_counted |= accum_coverage(&term) > 0;
		terms.any_missed_time |= !accum_is_exact(&term);
		terms.any_unestimated_time |= accum_has_unestimated_time(&term);
	}
	value->count = added - MIN(added, subtracted);
	if (!value->slices)
		value->margin = -1;
	return terms;
}

struct value value_of(const struct evsel *event, const struct interval *interval)
{
	if (event->event_index < 0)
		return value_at_start(event);

	const char *missing_reason,
		*partial_reason = find_partial_reason(event, interval, &missing_reason);
	if (missing_reason)
		return value_not_counted(missing_reason);

	struct terms terms = add_terms(event, interval);
	struct value value = terms.value;

	if (!partial_reason && terms.paused_ns)
		partial_reason = REASON_PAUSED;
	if (!partial_reason && terms.interruptions)
		partial_reason =
			"a CPU went offline or came online, and its first moments may be missing";
	if (!partial_reason && terms.stand_in_ns)
		partial_reason = PC_REASON_OTHER_CORES;
	value.partial_reason = partial_reason;
	if (!partial_reason && value.coverage == 0)
		partial_reason = PC_REASON_TERM_STARVED;
	if (!partial_reason && terms.any_unestimated_time)
		partial_reason =
			"on some threads or CPUs it has not had a counter yet; count for longer";
	value.reason = partial_reason ? partial_reason : event->resolved.partial_reason;

	if (!terms.any_counted) {
		value.status = VALUE_NOT_COUNTED;
		value.reason = terms.paused_ns ? REASON_PAUSED : PC_REASON_STARVED;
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

struct closed_totals *closed_totals_new(const struct open_list *open_list)
{
	return calloc(1, sizeof(struct closed_totals) + open_list->n_events * sizeof(struct accum));
}

void closed_totals_free(struct closed_totals *totals)
{
	if (totals)
		free(totals->partial_reason);
	free(totals);
}

void closed_totals_add(struct closed_totals *totals, const struct evlist *evlist,
                       const struct interval *interval)
{
	struct interval whole = *interval;

	whole.carried = totals;
	for (const struct evsel *event = evlist->events;
	     event && event < evlist->events + evlist->count; event++) {
		const char *missing_reason;

		if (event->event_index < 0)
			continue;
		closed_totals_mark_partial(totals,
		                           find_partial_reason(event, &whole, &missing_reason));
		totals->present |= (uint64_t)!missing_reason << event->event_index;
	}
	for (size_t event_index = 0; event_index < evlist->open_list.n_events; event_index++)
		totals->accums[event_index] = accum_of(event_index, &whole);
}

void closed_totals_mark_partial(struct closed_totals *totals, const char *reason)
{
	if (reason && !totals->partial_reason)
		totals->partial_reason = strdup(reason);
}
