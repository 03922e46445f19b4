/* Requests for fd exports, which the protocol calls loans: see sessions/fd_export.h. */
#include "daemon/server/describe.h"
#include "daemon/server/handlers.h"
#include "daemon/sessions/admission.h"
#include "daemon/sessions/evlist_parse.h"
#include "daemon/sessions/fd_export.h"

_Static_assert((int)PAGE_SHOWS_FAULTS == (int)PCD__DESCRIPTOR__SHOWS__SWITCHES_AND_FAULTS,
               "this enum is numbered as on the wire");

static Pcd__Descriptor *describe_descriptor(struct call *call, const struct evlist *evlist,
                                            const struct exported_fd *exported)
{
	Pcd__Descriptor *out = call_message(call, &pcd__descriptor__descriptor);

	for (uint32_t i = 0; i < evlist->count; i++) {
		const struct evsel *event = &evlist->events[i];
		size_t term = exported->event_index - (size_t)event->event_index;

		if (event->event_index >= 0 && term < event->resolved.n_terms) {
			out->event = i;
			out->weight = exported->is_stand_in
			                      ? 0
			                      : (uint32_t)abs(event->resolved.weights[term]);
			out->subtracts = event->resolved.weights[term] < 0;
			out->misses = exported->is_stand_in && event->resolved.is_incomplete;
			out->keeps_time = term == 0;
		}
	}
	out->joins_previous = exported->joins_previous;
	out->on_core = exported->on_core;
	out->shows = (Pcd__Descriptor__Shows)exported->shows;
	return out;
}

/* Whether a client that only adds weighted descriptors would get each value right. */
static bool has_only_plain_sums(const struct evlist *evlist)
{
	for (size_t i = 0; i < evlist->count; i++) {
		const struct resolved_event *resolved = &evlist->events[i].resolved;

		if (resolved->takes_turns || resolved->is_incomplete)
			return false;
		for (size_t term = 0; term < resolved->n_terms; term++)
			if (resolved->weights[term] < 0)
				return false;
	}
	return true;
}

static enum fd_export_use use_of(const Pcd__LendRequest *request)
{
	switch (request->use) {
	case PCD__LEND_REQUEST__USE__SWITCHED:
		return FD_EXPORT_SWITCHED;
	case PCD__LEND_REQUEST__USE__STEADY:
		return FD_EXPORT_STEADY;
	default: /* the safe choice for a use of some later client too */
		return FD_EXPORT_UNKNOWN;
	}
}

static int export_fds(struct call *call, const Pcd__LendRequest *request, Pcd__Loan *loan)
{
	const struct client *client = &call->peer->client;
	PC_AUTO(target_free) struct target *thread = NULL;
	PC_AUTO(evlist_free) struct evlist *evlist = NULL;
	struct exported_fd exported[PC_EVENTS_MAX];

	int r = call_expect_fds(call);
	if (r == 0)
		r = target_new_tasks(TARGET_THREAD, client->pid, &request->tid, 1, &thread);
	if (r == 0)
		r = evlist_parse(
			client, thread,
			(struct evlist_request){ .events = request->events,
		                                 .adds_terms = request->adds_terms,
		                                 .sockets = use_of(request) == FD_EXPORT_STEADY
		                                                    ? SOCKETS_LISTED
		                                                    : SOCKETS_REFUSED },
			&evlist);
	if (r == 0)
		r = admission_begin(call->config_generation);
	if (r != 0)
		return r;
	loan->declined = !request->adds_terms && !has_only_plain_sums(evlist);
	if (loan->declined)
		return 0;
	r = fd_export_make(client, thread, evlist, use_of(request), request->maps_software,
	                   exported, &call->fds);
	if (r != 0)
		return r;

	loan->n_counts = evlist->count;
	loan->counts = describe_evlist(call, evlist);
	loan->n_descriptors = call->fds.count;
	loan->descriptors = call_alloc(call, loan->n_descriptors * sizeof(*loan->descriptors));
	for (size_t i = 0; i < loan->n_descriptors; i++)
		loan->descriptors[i] = describe_descriptor(call, evlist, &exported[i]);
	return 0;
}

int handle_lend(struct call *call, const Pcd__LendRequest *request)
{
	Pcd__Loan *loan = call_message(call, &pcd__loan__descriptor);

	if (request->replaces)
		fd_exports_note_loss(&call->peer->client, request->replaces);
	call->reply.kind_case = PCD__REPLY__KIND_LOAN;
	call->reply.loan = loan;
	loan->declined = !(call->peer->client.grants & GRANT_FAST_READS);
	return loan->declined ? 0 : export_fds(call, request, loan);
}

int handle_pause(struct call *call, const Pcd__PauseRequest *request)
{
	fd_exports_note_pause(&call->peer->client, request->tid, request->paused);
	call->reply.kind_case = PCD__REPLY__KIND_LOAN;
	call->reply.loan = call_message(call, &pcd__loan__descriptor);
	return 0;
}
