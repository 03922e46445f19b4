#include "libclient/requests/fd_export.h"

#include "libclient/requests/wire.h"
#include "proto/error.h"

static struct pc_exported_fd decode_descriptor(const Pcd__Descriptor *wire)
{
	bool shows_faults = wire->shows == PCD__DESCRIPTOR__SHOWS__SWITCHES_AND_FAULTS;

	return (struct pc_exported_fd){
		.event = wire->event,
		.weight = wire->subtracts ? -(int64_t)wire->weight : wire->weight,
		.keeps_time = wire->keeps_time,
		.joins_previous = wire->joins_previous,
		.is_on_core = wire->on_core,
		.misses = wire->misses,
		.shows_switches = wire->shows == PCD__DESCRIPTOR__SHOWS__SWITCHES || shows_faults,
		.shows_faults = shows_faults,
	};
}

int pc_request_fd_export(const char *events, bool stays_enabled, uint64_t replaces,
                         struct pc_arena *arena, struct pc_fd_export *ret, struct pc_fds *fds)
{
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;
	Pcd__LendRequest lend = PCD__LEND_REQUEST__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;

	lend.events = pc_wire_text(events);
	lend.tid = gettid();
	lend.adds_terms = lend.maps_software = true;
	lend.replaces = replaces;
	lend.use =
		stays_enabled ? PCD__LEND_REQUEST__USE__STEADY : PCD__LEND_REQUEST__USE__SWITCHED;
	request.kind_case = PCD__REQUEST__KIND_LEND;
	request.lend = &lend;
	int r = pc_channel_call(&channel, &request, PCD__REPLY__KIND_LOAN, &reply, fds);
	if (r != 0)
		return r;

	const Pcd__Loan *loan = reply->loan;
	bool is_sound = loan->n_descriptors == fds->count;
	*ret = (struct pc_fd_export){
		.is_declined = loan->declined,
		.rows = pc_event_rows_from_wire(arena, loan->counts, loan->n_counts),
	};
	for (size_t i = 0; i < loan->n_descriptors; i++) {
		is_sound &= loan->descriptors[i]->event < loan->n_counts;
		PC_APPEND(arena, ret->descriptors, decode_descriptor(loan->descriptors[i]));
	}
	return is_sound ? pc_arena_check(arena)
	                : pc_fail(-EPROTO, "the descriptors from pcd do not match the events");
}

int pc_request_pause(bool is_paused)
{
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;
	Pcd__PauseRequest pause = PCD__PAUSE_REQUEST__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;

	pause.tid = gettid();
	pause.paused = is_paused;
	request.kind_case = PCD__REQUEST__KIND_PAUSE;
	request.pause = &pause;
	return pc_channel_call(&channel, &request, PCD__REPLY__KIND_LOAN, &reply, NULL);
}
