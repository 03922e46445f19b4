/* An event may need a trial before it is listed, so the list is paged. */
#include <fnmatch.h>
#include <string.h>

#include "daemon/events/catalog.h"
#include "daemon/events/metrics.h"
#include "daemon/server/availability.h"
#include "daemon/server/handlers.h"
#include "proto/error.h"

enum {
	PAGE_EVENTS = 256,
	PAGE_MS = 2, /* others wait meanwhile */
};

static bool matches(const struct catalog_entry *entry, const char *pattern)
{
	/* There are thousands, and the kernel takes tens of milliseconds to close each. */
	if (strcmp(entry->kind, "tracepoint") == 0 && !strchr(pattern, ':'))
		return false;
	if (strpbrk(pattern, "*?["))
		return fnmatch(pattern, entry->name, FNM_CASEFOLD) == 0;
	if (strcmp(entry->kind, "metric") == 0 &&
	    metrics_lists(PC_METRIC_FAMILY, pattern, entry->name))
		return true;
	return strcasestr(entry->name, pattern) || strcasecmp(entry->kind, pattern) == 0;
}

static Pcd__Event *describe_event(struct call *call, size_t index)
{
	Pcd__Event *event = call_message(call, &pcd__event__descriptor);
	const struct catalog_entry *entry = catalog_at(index);

	event->name = call_text(call, entry->name);
	event->kind = call_text(call, entry->kind);
	event->description = call_text(call, entry->description);

	const char *reason = availability_check(&call->peer->client, index);
	event->available = !reason;
	if (reason)
		event->reason = call_text(call, reason);
	return event;
}

int handle_events(struct call *call, const Pcd__EventsRequest *request)
{
	Pcd__EventList *list = call_message(call, &pcd__event_list__descriptor);
	uint64_t deadline = pc_now_ns() + PAGE_MS * PC_NS_PER_MS;
	const struct catalog_entry *entry;

	if (strlen(request->pattern) > PC_EVENT_NAME_MAX)
		return pc_fail(-EINVAL, "the pattern is too long; the limit is %d characters",
		               PC_EVENT_NAME_MAX);

	if (!request->cursor)
		availability_refresh();
	list->events = call_alloc(call, PAGE_EVENTS * sizeof(*list->events));
	for (uint32_t i = request->cursor; !list->next_cursor && (entry = catalog_at(i)); i++) {
		if (!matches(entry, request->pattern))
			continue;
		list->events[list->n_events++] = describe_event(call, i);
		if (list->n_events == PAGE_EVENTS || pc_now_ns() > deadline)
			list->next_cursor = i + 1;
	}

	call->reply.kind_case = PCD__REPLY__KIND_EVENTS;
	call->reply.events = list;
	return 0;
}
