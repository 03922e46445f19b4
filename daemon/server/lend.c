#include "daemon/server/describe.h"
#include "daemon/server/handlers.h"
#include "daemon/sessions/loan.h"

static int lend(struct call *call, const Pcd__LendRequest *request, Pcd__Loan *loan)
{
	const struct client *client = &call->peer->client;
	PC_AUTO(target_free) struct target *thread = NULL;
	PC_AUTO(selection_free) struct selection *selection = NULL;
	struct loan_terms terms;

	int r = call_expect_fds(call);
	if (r == 0)
		r = target_new_tasks(TARGET_THREAD, client->pid, &request->tid, 1, &thread);
	if (r == 0)
		r = selection_new(client, thread, request->events, &selection);
	if (r == 0)
		r = loan_make(client, thread, &selection->plan, &terms, &call->fds);
	if (r != 0)
		return r;

	loan->n_counts = loan->n_descriptors = selection->count;
	loan->counts = describe_selection(call, selection);
	loan->descriptors = call_alloc(call, selection->count * sizeof(*loan->descriptors));
	for (size_t i = 0; i < selection->count; i++) {
		int slot = selection->events[i].slot;

		loan->descriptors[i] = slot < 0 ? -1 : terms.descriptor_of_slot[slot];
	}
	loan->members = terms.members;
	loan->on_core = terms.on_core;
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
