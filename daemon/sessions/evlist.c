#include "daemon/sessions/evlist.h"

#include <string.h>

#include "daemon/fiber.h"
#include "daemon/sessions/socket_access.h"
#include "proto/error.h"
#include "proto/expr.h"
#include "proto/text.h"

void evlist_truncate(struct evlist *evlist, size_t count)
{
	struct open_list *open_list = &evlist->open_list;

	while (evlist->count > count)
		free(evlist->events[--evlist->count].spelling);

	open_list->n_events = 0;
	for (size_t i = 0; i < evlist->count; i++)
		if (evlist->events[i].event_index >= 0)
			open_list->n_events = (size_t)evlist->events[i].event_index +
			                      evlist->events[i].resolved.n_terms;
	if (open_list->n_events < PC_EVENTS_MAX)
		open_list->members &= (UINT64_C(1) << open_list->n_events) - 1;
}

void evlist_free(struct evlist *evlist)
{
	if (!evlist)
		return;
	evlist_truncate(evlist, 0);
	while (evlist->n_metrics)
		free(evlist->metrics[--evlist->n_metrics].formula);
	free(evlist->metrics);
	free(evlist->events);
	free(evlist->list);
	free(evlist->missing_reason);
	free(evlist);
}

/* The saved state has a second copy of each text. */
size_t evlist_size(const struct evlist *evlist)
{
	size_t size =
		sizeof(*evlist) + evlist->count * (sizeof(struct evsel) + 2 * PC_EVENT_NAME_MAX);

	for (size_t i = 0; i < evlist->n_metrics; i++)
		size += sizeof(struct evlist_metric) + 2 * strlen(evlist->metrics[i].formula);
	return size;
}

bool evlist_metric_set_ratio(struct evlist_metric *metric, const char *definition)
{
	PC_AUTO(free) struct pc_expr *expr = NULL;
	size_t end;

	if (pc_expr_parse(definition, &expr, &end) != 0 || !pc_expr_is_ratio(expr, &metric->scale))
		return false;
	snprintf(metric->numerator, sizeof(metric->numerator), "%s", pc_expr_input(expr, 0));
	snprintf(metric->denominator, sizeof(metric->denominator), "%s", pc_expr_input(expr, 1));
	return true;
}

static int fail_too_many(void)
{
	return pc_fail(
		-EINVAL,
		"too many events: the limit is %d, the terms of presets and metrics included",
		PC_EVENTS_MAX);
}

static int add_row(struct evlist *evlist, struct evsel row, const char *spelling)
{
	if (evlist->count == PC_EVENTS_MAX)
		return fail_too_many();

	struct evsel *grown = reallocarray(evlist->events, evlist->count + 1, sizeof(*grown));
	if (!grown)
		return pc_fail_no_memory();
	evlist->events = grown;
	if (!(row.spelling = strdup(spelling)))
		return pc_fail_no_memory();
	grown[evlist->count++] = row;
	return 0;
}

/* Without a resolved event, the event is listed but not counted. */
static int add(struct evlist *evlist, const struct listed_event *event,
               const struct resolved_event *resolved)
{
	const struct resolved_event uncounted = { .modes = event->is_app ? PC_MODE_USER
		                                                         : PC_MODE_BOTH,
		                                  .scale = 1 };
	struct open_list *open_list = &evlist->open_list;

	if (resolved && open_list->n_events + resolved->n_terms > PC_EVENTS_MAX)
		return fail_too_many();
	int r = add_row(evlist,
	                (struct evsel){ .resolved = resolved ? *resolved : uncounted,
	                                .event_index = resolved ? (int)open_list->n_events : -1,
	                                .is_app = event->is_app },
	                event->spelling);

	for (size_t i = 0; r == 0 && resolved && i < resolved->n_terms;
	     i++, open_list->n_events++) {
		open_list->events[open_list->n_events] = resolved->terms[i];
		open_list->only_on[open_list->n_events] = resolved_term_cpus(resolved, i);
		open_list->members |= (uint64_t)(i && !resolved->takes_turns)
		                      << open_list->n_events;
	}
	return r;
}

/* An event on none of the target's CPUs would otherwise read as 0. */
static int check_cpus(const struct target *target, const struct listed_event *event,
                      const struct resolved_event *resolved)
{
	char list[128];

	if (!resolved->only_on || target_kind_is_task(target->kind))
		return 0;
	for (size_t i = 0; i < resolved->n_terms; i++)
		for (int cpu = -1;
		     (cpu = pc_cpuset_next(resolved_term_cpus(resolved, i), cpu)) >= 0;)
			if (pc_cpuset_has(target->cpus, cpu))
				return 0;
	pc_cpuset_format(resolved->only_on, list, sizeof(list));
	return pc_fail(-EINVAL, "%s is counted only on CPU %s; include one of those",
	               pc_quote(event->spelling).text, list);
}

int evlist_resolve(const struct evlist *evlist, const struct client *client,
                   const struct target *target, const struct listed_event *event,
                   struct resolved_event *ret)
{
	int r = resolve_event(client, target->kind, event, ret);

	if (r == -EXDEV && evlist->sockets == SOCKETS_COUNTED)
		return socket_resolve_event(client, target, event, ret);
	return r != 0 ? r : check_cpus(target, event, ret);
}

static int add_socket_row(struct evlist *evlist, const struct listed_event *event,
                          struct resolved_event resolved)
{
	resolved.n_terms = 0;
	resolved.takes_turns = false;
	resolved.only_on = NULL;
	resolved.is_of_socket = true;
	return add_row(evlist, (struct evsel){ .resolved = resolved, .event_index = -1 },
	               event->spelling);
}

static int select_one(struct evlist *evlist, const struct client *client,
                      const struct target *target, const struct listed_event *event)
{
	struct resolved_event resolved;

	fiber_yield();
	if (event->is_app)
		return add(evlist, event, NULL);
	int r = evlist_resolve(evlist, client, target, event, &resolved);
	if ((r == 0 && resolved.is_of_socket && !target_kind_is_whole_cpus(target->kind)) ||
	    (r == -EXDEV && evlist->sockets == SOCKETS_LISTED &&
	     resolve_event_untried(TARGET_CPUS, event, &resolved) == 0))
		return add_socket_row(evlist, event, resolved);
	if ((r == -EOPNOTSUPP || r == -ENOENT) && evlist->is_restored) {
		if ((r = add(evlist, event, NULL)) == 0)
			evlist->events[evlist->count - 1].is_withdrawn = true;
		return r;
	}
	if (r != 0)
		return r == -EXDEV ? -EINVAL : r;
	return add(evlist, event, &resolved);
}

/* Joins the last rows, from first on. With a sum that takes turns, they could never run at once. */
static int join_rows(struct evlist *evlist, const struct client *client,
                     const struct target *target, size_t first)
{
	const struct evsel *leader = &evlist->events[first];
	const struct evsel *end = evlist->events + evlist->count;
	struct open_list *open_list = &evlist->open_list;
	bool has_late_slots = false;

	for (const struct evsel *row = leader; row < end; row++) {
		if (row->resolved.takes_turns || row->is_withdrawn)
			return 0;
		if (row->event_index < 0)
			return pc_fail(-EINVAL, "%s is a socket's; put it outside the braces",
			               pc_quote(row->spelling).text);
		has_late_slots |= row > leader && encoding_is_slots(row->resolved.terms);
		if (!target_kind_is_task(target->kind) &&
		    row->resolved.only_on != leader->resolved.only_on)
			return pc_fail(-EINVAL,
			               "%s and %s are not counted on the same CPUs; take them out "
			               "of one group",
			               pc_quote(leader->spelling).text,
			               pc_quote(row->spelling).text);
	}

	const struct encoding *events = open_list->events + leader->event_index;
	size_t count = open_list->n_events - (size_t)leader->event_index;
	if (has_late_slots && encodings_slots_leader(events, count))
		return pc_fail(-EINVAL,
		               "the slots event must lead its top-down events; put it first");
	for (const struct evsel *row = leader + 1; row < end; row++)
		open_list->members |= UINT64_C(1) << row->event_index;
	return evlist->is_restored
	               ? 0
	               : try_event_group(client, target->kind, events, count, leader->spelling);
}

static size_t leader_of(const struct open_list *open_list, size_t index)
{
	while (index && (open_list->members >> index & 1))
		index--;
	return index;
}

/* Whether a lone top-down event can join the group before it, as perf would have it. */
static bool can_follow_slots(const struct open_list *open_list, size_t index)
{
	const struct encoding *event = &open_list->events[index];

	if (!index || index + 1 != open_list->n_events)
		return false;
	for (size_t i = leader_of(open_list, index - 1); i < index; i++)
		if (open_list->events[i].config[0] == event->config[0])
			return false;
	return encoding_is_slots(&open_list->events[leader_of(open_list, index - 1)]);
}

/* For the last group, from its first row on. A slots event that is added has no row. */
static int lead_with_slots(struct evlist *evlist, size_t first_row)
{
	struct open_list *open_list = &evlist->open_list;
	struct evsel *row = &evlist->events[first_row];
	size_t first = (size_t)row->event_index, count = open_list->n_events - first;
	const struct encoding *slots =
		row->event_index < 0 ? NULL
				     : encodings_slots_leader(open_list->events + first, count);

	if (!slots || encoding_is_slots(&open_list->events[first]))
		return 0;
	if (open_list_group_size(open_list, first) != count)
		return pc_fail(-EOPNOTSUPP,
		               "the group that begins with %s has top-down events, and a sum that "
		               "takes turns; split it",
		               pc_quote(row->spelling).text);
	if (can_follow_slots(open_list, first)) {
		open_list->members |= UINT64_C(1) << first;
		return 0;
	}
	if (open_list->n_events == PC_EVENTS_MAX)
		return fail_too_many();

	for (size_t i = open_list->n_events++; i > first; i--) {
		open_list->events[i] = open_list->events[i - 1];
		open_list->only_on[i] = open_list->only_on[i - 1];
		open_list->members |= UINT64_C(1) << i;
	}
	open_list->events[first] = *slots;
	for (size_t i = open_list->n_events; --i > first;)
		if (encodings_slots_leader(&open_list->events[i], 1))
			open_list->events[first].modes = open_list->events[i].modes;
	for (; row < evlist->events + evlist->count; row++)
		row->event_index++;
	return 0;
}

int evlist_add_all(struct evlist *evlist, const struct client *client, const struct target *target,
                   const struct listed_events *listing)
{
	size_t leader = 0;
	int r = 0;

	for (size_t i = 0; r == 0 && i < listing->count; i++) {
		bool is_joined = i + 1 < listing->count && listing->events[i + 1].joins_previous;

		if (!listing->events[i].joins_previous)
			leader = evlist->count;
		r = select_one(evlist, client, target, &listing->events[i]);
		if (r == 0 && listing->events[i].joins_previous && !is_joined)
			r = join_rows(evlist, client, target, leader);
		if (r == 0 && !is_joined)
			r = lead_with_slots(evlist, leader);
	}
	return r;
}

void evlist_note_missing(struct evlist *evlist, const char *name)
{
	size_t used = strlen(evlist->missing);

	snprintf(evlist->missing + used, sizeof(evlist->missing) - used, "%s%s", used ? ", " : "",
	         name);
}

int evlist_note_reason(struct evlist *evlist, const char *reason)
{
	const char *earlier = evlist->missing_reason ? evlist->missing_reason : "";
	char *joined;

	if (strstr(earlier, reason))
		return 0;
	if (asprintf(&joined, "%s%s%s", earlier, *earlier ? ". Also: " : "", reason) < 0)
		return pc_fail_no_memory();
	free(evlist->missing_reason);
	evlist->missing_reason = joined;
	return 0;
}

int evlist_add_available(struct evlist *evlist, const struct client *client,
                         const struct target *target, const struct listed_events *listing)
{
	int failure = 0;

	for (const struct listed_event *event = listing->events;
	     event < listing->events + listing->count; event++) {
		struct resolved_event resolved;
		int r = failure = resolve_event(client, target->kind, event, &resolved);

		if (r == -EOPNOTSUPP)
			evlist_note_missing(evlist, event->spelling);
		else if (r == 0 || r == -EACCES)
			r = add(evlist, event, r == 0 ? &resolved : NULL);
		if (r < 0 && r != -EOPNOTSUPP)
			return r;
	}
	return evlist->open_list.n_events ? 0 : failure;
}

/* False for a row past the last. */
static bool joins_previous_row(const struct evlist *evlist, size_t row)
{
	const struct evsel *events = evlist->events;

	return row && row < evlist->count && events[row].event_index >= 0 &&
	       events[row - 1].event_index >= 0 &&
	       leader_of(&evlist->open_list, (size_t)events[row].event_index) <=
	               (size_t)events[row - 1].event_index;
}

int evlist_finish(struct evlist *evlist)
{
	size_t size;

	FILE *list = open_memstream(&evlist->list, &size);
	if (!list)
		return pc_fail_no_memory();
	for (size_t row = 0; row < evlist->count; row++) {
		const struct evsel *event = &evlist->events[row];
		bool joins = joins_previous_row(evlist, row),
		     is_joined = joins_previous_row(evlist, row + 1);

		if (event->event_index >= 0 || event->is_app || event->resolved.is_of_socket)
			fprintf(list, "%s%s%s%s", ftell(list) ? "," : "",
			        is_joined && !joins ? "{" : "", event->spelling,
			        joins && !is_joined ? "}" : "");
	}
	return fclose(list) == 0 ? 0 : pc_fail_no_memory();
}

int evlist_list_terms(struct evlist *evlist)
{
	int r = 0;

	for (size_t row = 0, n_rows = evlist->count; row < n_rows; row++) {
		const struct evsel sum = evlist->events[row];

		if (!sum.resolved.takes_turns)
			continue;
		evlist->events[row].resolved.n_terms = 1;
		for (size_t i = 1; r == 0 && i < sum.resolved.n_terms; i++) {
			struct evsel term = evlist->events[row];

			term.event_index += (int)i;
			term.term_of = row + 1;
			term.resolved.terms[0] = sum.resolved.terms[i];
			term.resolved.weights[0] = sum.resolved.weights[i];
			r = add_row(evlist, term, sum.spelling);
		}
	}
	return r;
}
