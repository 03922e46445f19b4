#include "daemon/server/describe.h"
#include "daemon/server/handlers.h"
#include "daemon/sessions/wish.h"

int handle_check(struct call *call, const Pcd__CheckRequest *request)
{
	const struct client *client = &call->peer->client;
	struct target_task caller = { client->pid, client->pid, client->pid };
	const struct target own = { .kind = TARGET_PROCESS, .n_tasks = 1, .tasks = &caller };
	PC_AUTO(selection_free) struct selection *selection = NULL;

	int r = wish_select(client, &own, (struct wish){ .events = request->events }, &selection);
	if (r != 0)
		return r;

	Pcd__Needs *needs = call_message(call, &pcd__needs__descriptor);
	needs->n_counts = selection->count;
	needs->counts = describe_selection(call, selection);
	needs->terms = (uint32_t)selection->plan.n_events;
	needs->counters = encodings_on_core(selection->plan.events, selection->plan.n_events);
	call->reply.kind_case = PCD__REPLY__KIND_NEEDS;
	call->reply.needs = needs;
	return 0;
}
