#include "daemon/sessions/wish.h"

#include "daemon/sessions/selection_metrics.h"
#include "proto/error.h"

/* Two hardware events, so that a command's session and its regions both fit any PMU. */
static const char default_list[] =
	"task-clock,context-switches,cpu-migrations,page-faults,cycles,instructions";

int wish_select(const struct client *client, const struct target *target, const char *events,
                const char *metric_names, struct selection **ret)
{
	PC_AUTO(selection_free) struct selection *selection = calloc(1, sizeof(*selection));
	struct event_listing listing;

	int r = selection ? event_listing_parse(events, &listing) : pc_fail_no_memory();
	if (r == 0)
		r = selection_add_all(selection, client, target, &listing);
	if (r == 0)
		r = selection_add_metrics(selection, client, target, metric_names);
	if (r == 0 && !selection->count && (r = event_listing_parse(default_list, &listing)) == 0)
		r = selection_add_available(selection, client, target, &listing);
	if (r == 0)
		r = selection_finish(selection);
	if (r == 0)
		*ret = PC_MOVE(selection);
	return r;
}
