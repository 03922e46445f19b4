#include "daemon/sessions/selection.h"

#include <string.h>

#include "daemon/fiber.h"
#include "proto/error.h"
#include "proto/text.h"

void selection_truncate(struct selection *selection, size_t count)
{
	struct plan *plan = &selection->plan;

	while (selection->count > count) {
		struct selected *last = &selection->events[--selection->count];

		free(last->spelling);
		if (last->event_index >= 0) {
			plan->n_events = (size_t)last->event_index;
			plan->members &= (UINT64_C(1) << last->event_index) - 1;
		}
	}
}

void selection_free(struct selection *selection)
{
	if (!selection)
		return;
	selection_truncate(selection, 0);
	free(selection->events);
	free(selection->list);
	free(selection->why_lacking);
	free(selection);
}

size_t selection_size(const struct selection *selection)
{
	return sizeof(*selection) +
	       selection->count * (sizeof(struct selected) + 2 * PC_EVENT_NAME_MAX);
}

static int fail_too_many(void)
{
	return pc_fail(
		-EINVAL,
		"too many events: the limit is %d, the terms of presets and metrics included",
		PC_EVENTS_MAX);
}

static int add_row(struct selection *selection, struct selected row, const char *spelling)
{
	if (selection->count == PC_EVENTS_MAX)
		return fail_too_many();

	struct selected *grown =
		reallocarray(selection->events, selection->count + 1, sizeof(*grown));
	if (!grown)
		return pc_fail_no_memory();
	selection->events = grown;
	if (!(row.spelling = strdup(spelling)))
		return pc_fail_no_memory();
	grown[selection->count++] = row;
	return 0;
}

/* With no choice, the event is listed but not counted. */
static int add(struct selection *selection, const struct listed_event *event,
               const struct choice *choice)
{
	const struct choice uncounted = { .modes = event->is_app ? PC_MODE_USER : PC_MODE_BOTH,
		                          .scale = 1 };
	struct plan *plan = &selection->plan;

	if (choice && plan->n_events + choice->n_terms > PC_EVENTS_MAX)
		return fail_too_many();
	int r = add_row(selection,
	                (struct selected){ .choice = choice ? *choice : uncounted,
	                                   .event_index = choice ? (int)plan->n_events : -1,
	                                   .is_app = event->is_app },
	                event->spelling);

	for (size_t i = 0; r == 0 && choice && i < choice->n_terms; i++, plan->n_events++) {
		plan->events[plan->n_events] = choice->terms[i];
		plan->only_on[plan->n_events] = choice->only_on;
		plan->members |= (uint64_t)(i && !choice->takes_turns) << plan->n_events;
	}
	return r;
}

/* An event on none of the target's CPUs would otherwise read as 0. */
static int check_cpus(const struct target *target, const struct listed_event *event,
                      const struct choice *choice)
{
	char list[128];

	if (!choice->only_on || target_kind_is_task(target->kind))
		return 0;
	for (int cpu = -1; (cpu = pc_cpuset_next(choice->only_on, cpu)) >= 0;)
		if (pc_cpuset_has(&target->cpus, cpu))
			return 0;
	pc_cpuset_format(choice->only_on, list, sizeof(list));
	return pc_fail(-EINVAL, "%s is counted only on CPU %s; include one of those",
	               pc_quote(event->spelling).text, list);
}

static int select_one(struct selection *selection, const struct client *client,
                      const struct target *target, const struct listed_event *event)
{
	struct choice choice;

	fiber_yield();
	if (event->is_app)
		return add(selection, event, NULL);
	int r = choice_make(client, target->kind, event, &choice);
	if (r == -EOPNOTSUPP && selection->is_restored) {
		if ((r = add(selection, event, NULL)) == 0)
			selection->events[selection->count - 1].is_withdrawn = true;
		return r;
	}
	if (r == 0)
		r = check_cpus(target, event, &choice);
	return r < 0 ? r : add(selection, event, &choice);
}

/* Joins the last rows, from first on. With a sum that takes turns, they could never run at once. */
static int join_rows(struct selection *selection, const struct client *client,
                     const struct target *target, size_t first)
{
	const struct selected *leader = &selection->events[first];
	const struct selected *end = selection->events + selection->count;
	struct plan *plan = &selection->plan;

	for (const struct selected *row = leader; row < end; row++) {
		if (row->choice.takes_turns || row->is_withdrawn)
			return 0;
		if (!target_kind_is_task(target->kind) &&
		    row->choice.only_on != leader->choice.only_on)
			return pc_fail(-EINVAL,
			               "%s and %s are not counted on the same CPUs; take them out "
			               "of one group",
			               pc_quote(leader->spelling).text,
			               pc_quote(row->spelling).text);
	}
	for (const struct selected *row = leader + 1; row < end; row++)
		plan->members |= UINT64_C(1) << row->event_index;
	if (selection->is_restored)
		return 0;
	return choice_try_group(client, target->kind, plan->events + leader->event_index,
	                        plan->n_events - (size_t)leader->event_index, leader->spelling);
}

int selection_add_all(struct selection *selection, const struct client *client,
                      const struct target *target, const struct event_listing *listing)
{
	size_t leader = 0;
	int r = 0;

	for (size_t i = 0; r == 0 && i < listing->count; i++) {
		bool is_joined = i + 1 < listing->count && listing->events[i + 1].joins_previous;

		if (!listing->events[i].joins_previous)
			leader = selection->count;
		r = select_one(selection, client, target, &listing->events[i]);
		if (r == 0 && listing->events[i].joins_previous && !is_joined)
			r = join_rows(selection, client, target, leader);
	}
	return r;
}

void selection_note_lack(struct selection *selection, const char *name)
{
	size_t used = strlen(selection->lacking);

	snprintf(selection->lacking + used, sizeof(selection->lacking) - used, "%s%s",
	         used ? ", " : "", name);
}

int selection_add_available(struct selection *selection, const struct client *client,
                            const struct target *target, const struct event_listing *listing)
{
	int failure = 0;

	for (const struct listed_event *event = listing->events;
	     event < listing->events + listing->count; event++) {
		struct choice choice;
		int r = failure = choice_make(client, target->kind, event, &choice);

		if (r == -EOPNOTSUPP)
			selection_note_lack(selection, event->spelling);
		else if (r == 0 || r == -EACCES)
			r = add(selection, event, r == 0 ? &choice : NULL);
		if (r < 0 && r != -EOPNOTSUPP)
			return r;
	}
	return selection->plan.n_events ? 0 : failure;
}

int selection_finish(struct selection *selection)
{
	const struct plan *plan = &selection->plan;
	size_t size;

	FILE *list = open_memstream(&selection->list, &size);
	if (!list)
		return pc_fail_no_memory();
	for (const struct selected *event = selection->events;
	     event && event < selection->events + selection->count; event++) {
		bool is_open = event->event_index >= 0;
		bool joins = is_open && (plan->members >> event->event_index & 1);
		bool is_joined = is_open && plan_group_size(plan, (size_t)event->event_index) >
		                                    event->choice.n_terms;

		if (is_open || event->is_app)
			fprintf(list, "%s%s%s%s", ftell(list) ? "," : "",
			        is_joined && !joins ? "{" : "", event->spelling,
			        joins && !is_joined ? "}" : "");
	}
	return fclose(list) == 0 ? 0 : pc_fail_no_memory();
}

int selection_list_terms(struct selection *selection)
{
	int r = 0;

	for (size_t row = 0, n_rows = selection->count; row < n_rows; row++) {
		const struct selected sum = selection->events[row];

		if (!sum.choice.takes_turns)
			continue;
		selection->events[row].choice.n_terms = 1;
		for (size_t i = 1; r == 0 && i < sum.choice.n_terms; i++) {
			struct selected term = selection->events[row];

			term.event_index += (int)i;
			term.term_of = row + 1;
			term.choice.terms[0] = sum.choice.terms[i];
			term.choice.weights[0] = sum.choice.weights[i];
			r = add_row(selection, term, sum.spelling);
		}
	}
	return r;
}
