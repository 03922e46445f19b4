#include "daemon/sessions/selection.h"

#include <string.h>

#include "proto/error.h"
#include "proto/text.h"

/* Two hardware events, so that a command's session and its regions both fit any PMU. */
static const char default_list[] =
	"task-clock,context-switches,cpu-migrations,page-faults,cycles,instructions";

void selection_free(struct selection *selection)
{
	if (!selection)
		return;
	for (size_t i = 0; i < selection->count; i++)
		free(selection->events[i].spelling);
	free(selection->list);
	free(selection->note);
	free(selection);
}

size_t selection_size(const struct selection *selection)
{
	return sizeof(*selection) + PC_MESSAGE_SIZE +
	       selection->count * (sizeof(struct selected) + 2 * PC_EVENT_NAME_MAX);
}

/* With no choice, the event is listed but not counted. */
static int add(struct selection *selection, const struct listed_event *event,
               const struct choice *choice)
{
	struct selected *selected = &selection->events[selection->count++];
	struct plan *plan = &selection->plan;

	*selected = (struct selected){ strdup(event->spelling),
		                       { .modes = event->is_app ? PC_MODE_USER : PC_MODE_BOTH,
		                         .scale = 1 },
		                       -1,
		                       event->is_app };
	if (choice) {
		selected->choice = *choice;
		selected->slot = (int)plan->n_events++;
		plan->events[selected->slot] = choice->encoding;
		plan->only_on[selected->slot] = choice->only_on;
		plan->members |= (uint64_t)event->joins_previous << selected->slot;
	}
	return selected->spelling ? 0 : pc_fail_no_memory();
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

	if (event->is_app)
		return add(selection, event, NULL);
	int r = choice_make(client, target->kind, event, &choice);
	if (r == 0)
		r = check_cpus(target, event, &choice);
	return r < 0 ? r : add(selection, event, &choice);
}

static int select_all(struct selection *selection, const struct client *client,
                      const struct target *target, const struct event_listing *listing)
{
	const struct plan *plan = &selection->plan;
	int r = 0;

	for (size_t i = 0; r == 0 && i < listing->count; i++)
		r = select_one(selection, client, target, &listing->events[i]);

	for (size_t i = 0; r == 0 && i < listing->count; i++) {
		const struct selected *event = &selection->events[i];
		bool leads = event->slot >= 0 && !listing->events[i].joins_previous;
		size_t count = leads ? plan_group_size(plan, (size_t)event->slot) : 0;

		if (count > 1)
			r = choice_try_group(client, plan->events + event->slot, count,
			                     event->spelling);
	}
	return r;
}

static int select_available(struct selection *selection, const struct client *client,
                            const struct target *target, const struct event_listing *listing)
{
	char lacking[sizeof(default_list) * 2] = "";
	int failure = 0;

	for (size_t i = 0; i < listing->count; i++) {
		const struct listed_event *event = &listing->events[i];
		size_t used = strlen(lacking);
		struct choice choice;

		int r = failure = choice_make(client, target->kind, event, &choice);
		if (r == -EOPNOTSUPP)
			r = snprintf(lacking + used, sizeof(lacking) - used, "%s%s",
			             used ? ", " : "", event->spelling);
		else if (r == 0 || r == -EACCES)
			r = add(selection, event, r == 0 ? &choice : NULL);
		if (r < 0)
			return r;
	}
	if (!selection->plan.n_events)
		return failure;

	if (*lacking &&
	    asprintf(&selection->note, "not counted: %s (%s)", lacking,
	             choice_no_pmu_reason() ? choice_no_pmu_reason() : "not on this CPU") < 0) {
		selection->note = NULL;
		return pc_fail_no_memory();
	}
	return 0;
}

static int write_list(struct selection *selection)
{
	const struct plan *plan = &selection->plan;
	size_t size;

	FILE *list = open_memstream(&selection->list, &size);
	if (!list)
		return pc_fail_no_memory();
	for (const struct selected *event = selection->events;
	     event < selection->events + selection->count; event++) {
		bool is_open = event->slot >= 0;
		bool joins = is_open && (plan->members >> event->slot & 1);
		bool is_joined = is_open && plan_group_size(plan, (size_t)event->slot) > 1;

		if (is_open || event->is_app)
			fprintf(list, "%s%s%s%s", ftell(list) ? "," : "",
			        is_joined && !joins ? "{" : "", event->spelling,
			        joins && !is_joined ? "}" : "");
	}
	return fclose(list) == 0 ? 0 : pc_fail_no_memory();
}

int selection_new(const struct client *client, const struct target *target, const char *list,
                  struct selection **ret)
{
	struct event_listing listing;

	int r = event_listing_parse(list, &listing);
	bool by_default = r == 0 && !listing.count;
	if (by_default)
		r = event_listing_parse(default_list, &listing);
	if (r < 0)
		return r;

	PC_AUTO(selection_free)
	struct selection *selection =
		calloc(1, sizeof(*selection) + listing.count * sizeof(struct selected));
	if (!selection)
		return pc_fail_no_memory();

	r = (by_default ? select_available : select_all)(selection, client, target, &listing);
	if (r == 0)
		r = write_list(selection);
	if (r < 0)
		return r;
	*ret = PC_MOVE(selection);
	return 0;
}
