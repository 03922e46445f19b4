#include "libclient/papi_private/papi_private.h"

#include "libclient/regions/thread.h"
#include "proto/text.h"

enum {
	MARKS_MAX = 100, /* in one call */
};

int pc_papi_check(const char *events, struct pc_needs *ret)
{
	PC_INSIDE;
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;
	Pcd__CheckRequest check = PCD__CHECK_REQUEST__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;

	check.events = (char *)events;
	request.kind_case = PCD__REQUEST__KIND_CHECK;
	request.check = &check;
	int r = pc_channel_call(&channel, &request, PCD__REPLY__KIND_NEEDS, &reply, NULL);
	if (r != 0)
		return r;

	const Pcd__Needs *needs = reply->needs;
	*ret = (struct pc_needs){ needs->terms, needs->counters,
		                  needs->n_counts && strcmp(needs->counts[0]->unit, "ns") == 0 };
	return 0;
}

static void add_event(const Pcd__Event *event, void *list)
{
	if (event->available)
		json_array_append_new(list,
		                      json_pack("{ss ss ss}", "name", event->name, "kind",
		                                event->kind, "description", event->description));
}

int pc_papi_list_events(json_t **ret)
{
	PC_INSIDE;
	json_auto_t *list = json_array();

	int r = pc_request_events("", add_event, list);
	if (r == 0)
		*ret = PC_MOVE(list);
	return r;
}

int pc_papi_daemon_info(json_t **ret)
{
	PC_INSIDE;
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;
	unsigned counters = 0;

	int r = pc_request_info(&channel, &reply);
	if (r != 0)
		return r;

	const Pcd__Info *info = reply->info;
	for (size_t i = 0; i < info->n_pmus; i++)
		if (info->pmus[i]->general_counters &&
		    (!counters || info->pmus[i]->general_counters < counters))
			counters = info->pmus[i]->general_counters;
	*ret = json_pack("{si sb sb sb}", "counters", counters, "kernel_mode", info->kernel_mode,
	                 "monitor", info->monitor, "fast_reads", info->fast_reads);
	return 0;
}

/* A mark of this very call began when the call did. */
static bool is_marked(struct pc_record *region, const char *name)
{
	const struct pc_record *mark = pc_record_child(region, name);

	return mark && mark->calls && mark->start[0].value == region->start[0].value;
}

int pc_papi_region_mark(const char *name)
{
	PC_INSIDE;
	struct pc_thread *thread = pc_self;
	struct pc_record *region = thread->cursor ? thread->cursor->open : NULL;
	char mark[32];
	unsigned number = 0;

	if (!region || !region->up || !name || strcmp(region->name, name) != 0)
		return pc_fail(-EINVAL, "'%s' is not the innermost open region",
		               pc_quote(name ? name : "").text);
	pc_cursor_read(thread->cursor, &thread->counters, thread->now, PC_ENDING);

	do
		snprintf(mark, sizeof(mark), PC_PAPI_MARK, ++number);
	while (number <= MARKS_MAX && is_marked(region, mark));
	if (number > MARKS_MAX)
		return pc_fail(-ENOSPC, "only the first %d reads in a call of '%s' are kept",
		               MARKS_MAX, pc_quote(name).text);

	if (pc_cursor_enter(thread->cursor, mark) == 0)
		memcpy(thread->cursor->open->start, region->start,
		       (1 + thread->cursor->n_events) * sizeof(struct pc_counter_reading));
	return pc_cursor_end(thread->cursor, mark, thread->now);
}

void pc_papi_region_from_zero(uint64_t events)
{
	const struct pc_cursor *cursor = pc_self->cursor;

	for (size_t i = 0; cursor && i < cursor->n_events; i++)
		if (events >> i & 1)
			cursor->open->start[1 + i].value = 0;
}

bool pc_papi_regions_pause(bool paused)
{
	PC_INSIDE;
	const struct pc_thread *thread = pc_self;

	if (!thread->cursor || (paused && thread->cursor->open->up))
		return false;
	pc_self_counters_pause(&thread->counters, paused);
	return true;
}
