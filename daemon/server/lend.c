#include "daemon/server/describe.h"
#include "daemon/server/handlers.h"
#include "daemon/sessions/loan.h"
#include "daemon/sessions/wish.h"

static Pcd__Descriptor *describe_descriptor(struct call *call, const struct selection *selection,
                                            const struct lent *lent)
{
	Pcd__Descriptor *out = call_message(call, &pcd__descriptor__descriptor);

	for (uint32_t i = 0; i < selection->count; i++) {
		const struct selected *event = &selection->events[i];
		size_t term = lent->slot - (size_t)event->slot;

		if (event->slot >= 0 && term < event->choice.n_terms) {
			out->event = i;
			out->weight = lent->is_stand_in ? 0 : event->choice.weights[term];
			out->keeps_time = term == 0;
		}
	}
	out->joins_previous = lent->joins_previous;
	out->on_core = lent->on_core;
	return out;
}

static int lend(struct call *call, const Pcd__LendRequest *request, Pcd__Loan *loan)
{
	const struct client *client = &call->peer->client;
	PC_AUTO(target_free) struct target *thread = NULL;
	PC_AUTO(selection_free) struct selection *selection = NULL;
	struct lent lent[PC_EVENTS_MAX];

	int r = call_expect_fds(call);
	if (r == 0)
		r = target_new_tasks(TARGET_THREAD, client->pid, &request->tid, 1, &thread);
	if (r == 0)
		r = wish_select(client, thread, request->events, "", &selection);
	if (r == 0)
		r = loan_make(client, thread, &selection->plan, lent, &call->fds);
	if (r != 0)
		return r;

	loan->n_counts = selection->count;
	loan->counts = describe_selection(call, selection);
	loan->n_descriptors = call->fds.count;
	loan->descriptors = call_alloc(call, loan->n_descriptors * sizeof(*loan->descriptors));
	for (size_t i = 0; i < loan->n_descriptors; i++)
		loan->descriptors[i] = describe_descriptor(call, selection, &lent[i]);
	return 0;
}

int handle_lend(struct call *call, const Pcd__LendRequest *request)
{
	Pcd__Loan *loan = call_message(call, &pcd__loan__descriptor);

	call->reply.kind_case = PCD__REPLY__KIND_LOAN;
	call->reply.loan = loan;
	loan->declined = !(call->peer->client.grants & GRANT_FAST_READS);
	return loan->declined ? 0 : lend(call, request, loan);
}
