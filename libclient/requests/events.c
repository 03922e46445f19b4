#include "libclient/requests/events.h"

#include <string.h>

#include "libclient/requests/metric_list.h"
#include "proto/error.h"
#include "proto/text.h"

/* pc_arena_text() would look each text up first, and few of these come twice. */
static const char *copy_text(struct pc_arena *arena, const char *text)
{
	size_t size = strlen(text) + 1;
	char *copy = pc_arena_alloc(arena, size);

	return copy && pc_text_escape(text, PC_ESCAPE_INVALID, copy, size)
	               ? copy
	               : pc_arena_text(arena, text);
}

static struct pc_event_info decode_event(struct pc_arena *arena, const Pcd__Event *event)
{
	return (struct pc_event_info){
		.name = copy_text(arena, event->name),
		.kind = pc_arena_text(arena, event->kind),
		.description = copy_text(arena, event->description),
		.is_available = event->available,
		.reason = pc_arena_text(arena, event->reason),
	};
}

int pc_request_events(const char *pattern, struct pc_arena *arena, struct pc_event_infos *ret)
{
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };
	Pcd__EventsRequest events = PCD__EVENTS_REQUEST__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;

	events.pattern = pc_wire_text(pattern);
	request.kind_case = PCD__REQUEST__KIND_EVENTS;
	request.events = &events;
	*ret = (struct pc_event_infos){ 0 };
	do {
		PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;

		int r = pc_channel_call(&channel, &request, PCD__REPLY__KIND_EVENTS, &reply, NULL);
		if (r != 0)
			return r;
		for (size_t i = 0; i < reply->events->n_events; i++)
			PC_APPEND(arena, *ret, decode_event(arena, reply->events->events[i]));
		events.cursor = reply->events->next_cursor;
	} while (events.cursor);
	return pc_arena_check(arena);
}

static int call_check(Pcd__CheckRequest *check, Pcd__Reply **ret)
{
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };
	Pcd__Request request = PCD__REQUEST__INIT;

	request.kind_case = PCD__REQUEST__KIND_CHECK;
	request.check = check;
	return pc_channel_call(&channel, &request, PCD__REPLY__KIND_NEEDS, ret, NULL);
}

int pc_request_check(const char *events, struct pc_needs *ret)
{
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;
	Pcd__CheckRequest check = PCD__CHECK_REQUEST__INIT;

	check.events = pc_wire_text(events);
	int r = call_check(&check, &reply);
	if (r != 0)
		return r;

	const Pcd__Needs *needs = reply->needs;
	*ret = (struct pc_needs){ needs->terms, needs->counters,
		                  needs->n_counts && strcmp(needs->counts[0]->unit, "ns") == 0 };
	return 0;
}

int pc_request_metrics(const char *events, const char *metrics, struct pc_arena *arena,
                       const char **ret_events, struct pc_formulas *ret)
{
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;
	Pcd__CheckRequest check = PCD__CHECK_REQUEST__INIT;

	check.events = pc_wire_text(events);
	int r = pc_metrics_to_wire(arena, metrics, &check.metrics, &check.formulas);
	if (r != 0 || (r = call_check(&check, &reply)) != 0)
		return r;
	if (!*reply->needs->events)
		return pc_fail(-EOPNOTSUPP, "this pcd has no metrics for counter sets; upgrade it");

	*ret_events = pc_arena_text(arena, reply->needs->events);
	*ret = pc_formulas_from_wire(arena, reply->needs->metrics, reply->needs->n_metrics);
	return pc_arena_check(arena);
}
