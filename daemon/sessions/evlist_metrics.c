#include "daemon/sessions/evlist_metrics.h"

#include <string.h>

#include "daemon/counting/attach.h"
#include "daemon/events/generic.h"
#include "daemon/events/preset_files.h"
#include "proto/error.h"
#include "proto/text.h"

enum {
	TERMS_MAX = 2 * PC_METRICS_MAX,
};

struct term {
	const char *name;
	struct resolved_event resolved;
	int listed_row; /* that the client asked for by the same name, or -1 */
};

/* The metrics are chosen first, and laid out once all are known. */
struct draft {
	struct evlist *evlist;
	const struct client *client;
	const struct target *target;
	bool shares_rows;

	size_t n_terms;
	struct term terms[TERMS_MAX];
	size_t terms_of_metric[PC_METRICS_MAX][2];
};

/* Terms, in the order of their rows. */
struct term_group {
	size_t count;
	size_t terms[TERMS_MAX];
};

static int find_listed(const struct evlist *evlist, const char *name)
{
	for (size_t i = 0; i < evlist->count; i++)
		if (strcasecmp(evlist->events[i].spelling, name) == 0)
			return (int)i;
	return -1;
}

static size_t note_term(struct draft *draft, const char *name,
                        const struct resolved_event *resolved)
{
	size_t i = 0;

	while (i < draft->n_terms && strcmp(draft->terms[i].name, name) != 0)
		i++;
	if (i == draft->n_terms)
		draft->terms[draft->n_terms++] = (struct term){ name, *resolved, -1 };
	return i;
}

static int add_group(const struct draft *draft, struct evlist *evlist, const char *names)
{
	struct listed_events listing;
	char group[PC_EVENT_LIST_MAX];

	snprintf(group, sizeof(group), "{%s}", names);
	int r = listed_events_parse(group, &listing);
	return r < 0 ? r : evlist_add_all(evlist, draft->client, draft->target, &listing);
}

static int choose_metric(struct draft *draft, const struct metric *metric, bool may_take_turns)
{
	struct evlist *evlist = draft->evlist;
	size_t index = evlist->n_metrics;

	for (size_t i = 0; i < evlist->n_metrics; i++)
		if (evlist->metrics[i].formula == metric)
			return 0;

	PC_AUTO(evlist_free) struct evlist *trial = calloc(1, sizeof(*trial));
	if (!trial)
		return pc_fail_no_memory();
	trial->is_restored = evlist->is_restored;

	int r = add_group(draft, trial,
	                  phrase("%s,%s", metric->numerator, metric->denominator).text);
	if (r == 0 && (trial->events[0].is_withdrawn || trial->events[1].is_withdrawn))
		r = -EOPNOTSUPP;
	if (r == 0 && trial->events->resolved.takes_turns && !may_take_turns)
		r = pc_fail(-EOPNOTSUPP, "its events do not fit at once");
	if (r != 0)
		return pc_fail(r, "metric %s: %s", metric->name, pc_error_message());

	draft->terms_of_metric[index][0] =
		note_term(draft, metric->numerator, &trial->events[0].resolved);
	draft->terms_of_metric[index][1] =
		note_term(draft, metric->denominator, &trial->events[1].resolved);
	evlist->metrics[evlist->n_metrics++].formula = metric;
	return 0;
}

static int fail_unknown(const char *name)
{
	char metric_groups[128] = "";
	struct event_code code;

	if (preset_files_first(name) || generic_resolve(name, &code) > 0)
		return pc_fail(-ENOENT, "'%s' is an event, not a metric; ask for it with -e",
		               pc_quote(name).text);
	for (const struct metric *metric = metrics; metric->name; metric++) {
		size_t used = strlen(metric_groups);

		if (metric == metrics || strcmp(metric->metric_group, metric[-1].metric_group) != 0)
			snprintf(metric_groups + used, sizeof(metric_groups) - used, "%s, ",
			         metric->metric_group);
	}
	return pc_fail(-ENOENT, "unknown metric '%s'; choose from %sor see 'pcctl events metric'",
	               pc_quote(name).text, metric_groups);
}

static int choose_named(struct draft *draft, const char *name)
{
	bool is_known = false, has_preferred = false;

	for (const struct metric *metric = metrics; metric->name; metric++) {
		bool is_named = strcasecmp(metric->name, name) == 0;

		if (is_named && !draft->evlist->is_restored)
			return choose_metric(draft, metric, true);
		if (!is_named && (strcasecmp(metric->metric_group, name) != 0 ||
		                  (metric->is_fallback && has_preferred)))
			continue;

		/* A client from before shared rows expects the fallbacks where they fit better. */
		int r = choose_metric(draft, metric, is_named || draft->shares_rows);
		if (r == -ENOMEM || r == -EIO || r == -EDQUOT)
			return r;
		if (r < 0)
			evlist_note_missing(draft->evlist, metric->name);
		is_known = true;
		has_preferred |= r == 0 && !metric->is_fallback;
	}
	return is_known ? 0 : fail_unknown(name);
}

static size_t position_in(const struct term_group *group, size_t term)
{
	size_t i = 0;

	while (i < group->count && group->terms[i] != term)
		i++;
	return i;
}

/* Whether the group could run at once, beside the events of an open list. */
static bool group_fits(const struct draft *draft, const struct term_group *group,
                       struct open_list beside)
{
	for (size_t i = 0; i < group->count; i++) {
		const struct resolved_event *resolved = &draft->terms[group->terms[i]].resolved;

		if (beside.n_events + resolved->n_terms > PC_EVENTS_MAX)
			return false;
		memcpy(beside.events + beside.n_events, resolved->terms,
		       resolved->n_terms * sizeof(*resolved->terms));
		beside.n_events += resolved->n_terms;
	}
	return attach_check_room(beside.events, beside.n_events, draft->target->kind) == 0;
}

/* The client's own events keep their groups, so they serve only if everything runs at once. */
static void use_listed_rows(struct draft *draft)
{
	struct term_group others = { 0 };

	for (size_t i = 0; i < draft->n_terms; i++)
		if (find_listed(draft->evlist, draft->terms[i].name) < 0)
			others.terms[others.count++] = i;
	if (!draft->evlist->count || !group_fits(draft, &others, draft->evlist->open_list))
		return;
	for (size_t i = 0; i < draft->n_terms; i++)
		draft->terms[i].listed_row = find_listed(draft->evlist, draft->terms[i].name);
}

/* Adds what the group lacks of a metric's terms. Returns how many it had already. */
static size_t add_terms(const struct draft *draft, const size_t terms[2], struct term_group *group)
{
	size_t n_shared = 0;

	for (size_t i = 0; i < 2; i++) {
		if (position_in(group, terms[i]) < group->count)
			n_shared++;
		else if (draft->terms[terms[i]].listed_row < 0)
			group->terms[group->count++] = terms[i];
	}
	return n_shared;
}

/* The first group that shares a term with the metric and has room for the other, or a new one. */
static size_t assign_metric(const struct draft *draft, const size_t terms[2],
                            struct term_group *groups, size_t *n_groups)
{
	for (size_t i = 0; draft->shares_rows && i < *n_groups; i++) {
		struct term_group grown = groups[i];

		if (add_terms(draft, terms, &grown) &&
		    group_fits(draft, &grown, (struct open_list){ 0 })) {
			groups[i] = grown;
			return i;
		}
	}
	add_terms(draft, terms, &groups[*n_groups]);
	return (*n_groups)++;
}

static int add_rows(const struct draft *draft, const struct term_group *group)
{
	char names[TERMS_MAX * 32] = "";

	for (size_t i = 0; i < group->count; i++) {
		size_t used = strlen(names);

		snprintf(names + used, sizeof(names) - used, "%s,",
		         draft->terms[group->terms[i]].name);
	}
	return group->count ? add_group(draft, draft->evlist, names) : 0;
}

static int lay_out(struct draft *draft)
{
	struct evlist *evlist = draft->evlist;
	struct term_group groups[PC_METRICS_MAX] = { 0 };
	size_t n_groups = 0, group_of[PC_METRICS_MAX], first_row[PC_METRICS_MAX] = { 0 };
	size_t n_metrics = evlist->n_metrics;
	int r = 0;

	if (draft->shares_rows)
		use_listed_rows(draft);
	for (size_t i = 0; i < n_metrics; i++)
		group_of[i] = assign_metric(draft, draft->terms_of_metric[i], groups, &n_groups);
	for (size_t i = 0; r == 0 && i < n_groups; i++) {
		first_row[i] = evlist->count;
		r = add_rows(draft, &groups[i]);
	}

	for (size_t i = 0; i < n_metrics; i++) {
		for (size_t side = 0; side < 2; side++) {
			size_t term = draft->terms_of_metric[i][side];
			int listed_row = draft->terms[term].listed_row;

			evlist->metrics[i].rows[side] =
				listed_row >= 0 ? (size_t)listed_row
						: first_row[group_of[i]] +
							  position_in(&groups[group_of[i]], term);
		}
	}
	return r;
}

int evlist_add_metrics(struct evlist *evlist, const struct client *client,
                       const struct target *target, const char *names, bool shares_rows)
{
	struct draft draft = {
		.evlist = evlist, .client = client, .target = target, .shares_rows = shares_rows
	};
	char copy[PC_EVENT_NAME_MAX + 1], *rest;
	int r = 0;

	if (strlen(names) > PC_EVENT_NAME_MAX)
		return pc_fail(-EINVAL,
		               "the list of metrics is too long; the limit is %d characters",
		               PC_EVENT_NAME_MAX);
	snprintf(copy, sizeof(copy), "%s", names);
	for (char *name = strtok_r(copy, ", \t\r\n", &rest); r == 0 && name;
	     name = strtok_r(NULL, ", \t\r\n", &rest))
		r = choose_named(&draft, name);

	/* With nothing at all to count, the last member's failure stands, with its message. */
	if (r == 0 && *evlist->missing && !evlist->n_metrics && !evlist->count)
		return -EOPNOTSUPP;
	return r < 0 || !evlist->n_metrics ? r : lay_out(&draft);
}
