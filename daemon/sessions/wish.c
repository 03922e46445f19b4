#include "daemon/sessions/wish.h"

#include <linux/perf_event.h>
#include <string.h>

#include "daemon/sessions/selection_metrics.h"
#include "proto/error.h"

/* Only two hardware events, so that it fits any PMU beside monitoring. */
static const char default_list[] =
	"task-clock,context-switches,cpu-migrations,page-faults,cycles,instructions";

int wish_select(const struct client *client, const struct target *target, struct wish wish,
                struct selection **ret)
{
	PC_AUTO(selection_free) struct selection *selection = calloc(1, sizeof(*selection));
	struct event_listing listing;

	int r = selection ? event_listing_parse(wish.events, &listing) : pc_fail_no_memory();
	if (r == 0) {
		selection->is_restored = wish.is_restored;
		r = selection_add_all(selection, client, target, &listing);
	}
	if (r == 0 && wish.metrics)
		r = selection_add_metrics(selection, client, target, wish.metrics,
		                          wish.shares_rows);
	if (r == 0 && !selection->count && (r = event_listing_parse(default_list, &listing)) == 0)
		r = selection_add_available(selection, client, target, &listing);
	if (r == 0)
		r = selection_finish(selection);
	if (r == 0 && wish.adds_terms)
		r = selection_list_terms(selection);
	if (r == 0)
		*ret = PC_MOVE(selection);
	return r;
}

static int add_if_countable(struct selection *selection, const struct client *client,
                            const struct target *target, const struct event_listing *group)
{
	size_t n_before = selection->count;

	int r = selection_add_all(selection, client, target, group);
	if (r != -EOPNOTSUPP && r != -EACCES)
		return r;

	selection_truncate(selection, n_before);
	for (size_t i = 0; i < group->count; i++)
		selection_note_lack(selection, group->events[i].spelling);
	free(selection->why_lacking);
	selection->why_lacking = strdup(pc_message_cause(pc_error_message()));
	return 0;
}

static bool is_software(const struct plan *plan, size_t first, size_t count)
{
	while (count && plan->events[first + count - 1].type == PERF_TYPE_SOFTWARE)
		count--;
	return !count;
}

/* They never wait for a counter, so as one group they count the same, and take one read(). */
static void join_software_groups(struct plan *plan)
{
	bool follows_software = false;

	for (size_t first = 0, count; first < plan->n_events; first += count) {
		count = plan_group_size(plan, first);
		bool joins = is_software(plan, first, count);

		plan->members |= (uint64_t)(joins && follows_software) << first;
		follows_software = joins;
	}
}

int wish_select_available(const struct client *client, const struct target *target,
                          const char *events, struct selection **ret)
{
	PC_AUTO(selection_free) struct selection *selection = calloc(1, sizeof(*selection));
	struct event_listing listing = { 0 }, group = { 0 };

	int r = selection ? event_listing_parse(*events ? events : default_list, &listing)
	                  : pc_fail_no_memory();
	for (size_t i = 0; r == 0 && i < listing.count; i++) {
		group.events[group.count++] = listing.events[i];
		if (i + 1 < listing.count && listing.events[i + 1].joins_previous)
			continue;
		r = add_if_countable(selection, client, target, &group);
		group.count = 0;
	}
	if (r == 0)
		r = selection_finish(selection);
	if (r != 0)
		return r;
	join_software_groups(&selection->plan);
	*ret = PC_MOVE(selection);
	return 0;
}
