#include "daemon/server/dispatch.h"

#include "daemon/forwarding/open_events.h"
#include "daemon/server/handlers.h"
#include "daemon/sessions/eviction.h"
#include "proto/error.h"

enum {
	UNPACKED_MAX = 512 * 1024,
};

int dispatch_unpack(struct call *call, const uint8_t *bytes, size_t size)
{
	call->request =
		arena_unpack(&call->arena, &pcd__request__descriptor, bytes, size, UNPACKED_MAX);
	return call->request
	               ? 0
	               : pc_fail(-EPROTO, "the frame does not hold a valid request; see pcd.proto");
}

enum fiber_kind dispatch_fiber_kind(const struct call *call)
{
	switch (call->request->kind_case) {
	case PCD__REQUEST__KIND_START:
	case PCD__REQUEST__KIND_LEND:
	case PCD__REQUEST__KIND_CHECK:
	case PCD__REQUEST__KIND_SAMPLE:
	case PCD__REQUEST__KIND_FORWARD:
		return FIBER_OPENING;
	case PCD__REQUEST__KIND_READ:
		return FIBER_READING;
	default:
		return FIBER_NONE;
	}
}

bool dispatch_only_reads(const struct call *call)
{
	switch (call->request ? call->request->kind_case : PCD__REQUEST__KIND__NOT_SET) {
	case PCD__REQUEST__KIND_FIND:
	case PCD__REQUEST__KIND_READ:
	case PCD__REQUEST__KIND_LIST:
	case PCD__REQUEST__KIND_TABLE:
	case PCD__REQUEST__KIND_PROFILE:
	case PCD__REQUEST__KIND_WATCHES:
	case PCD__REQUEST__KIND_INFO:
	case PCD__REQUEST__KIND_PING:
	case PCD__REQUEST__KIND_RELEASE:
		return true;
	default:
		return false;
	}
}

static int handle(struct call *call, const Pcd__Request *request)
{
	switch (request->kind_case) {
	case PCD__REQUEST__KIND_START:
		return handle_start(call, request->start);
	case PCD__REQUEST__KIND_FIND:
		return handle_find(call, request->find);
	case PCD__REQUEST__KIND_READ:
		return handle_read(call, request->read);
	case PCD__REQUEST__KIND_LIST:
		return handle_list(call);
	case PCD__REQUEST__KIND_EVENTS:
		return handle_events(call, request->events);
	case PCD__REQUEST__KIND_INFO:
		return handle_info(call);
	case PCD__REQUEST__KIND_LEND:
		return handle_lend(call, request->lend);
	case PCD__REQUEST__KIND_PAUSE:
		return handle_pause(call, request->pause);
	case PCD__REQUEST__KIND_FORWARD:
		return handle_forward(call, request->forward);
	case PCD__REQUEST__KIND_RELEASE:
		return handle_release(call, request->release);
	case PCD__REQUEST__KIND_TABLE:
		return handle_table(call, request->table);
	case PCD__REQUEST__KIND_WATCHES:
		return handle_watches_with_pause(call, request->watches);
	case PCD__REQUEST__KIND_PAUSE_WATCHES:
		return handle_pause_watches(call, request->pause_watches);
	case PCD__REQUEST__KIND_CHECK:
		return handle_check(call, request->check);
	case PCD__REQUEST__KIND_SAMPLE:
		return handle_sample(call, request->sample);
	case PCD__REQUEST__KIND_PROFILE:
		return handle_profile(call, request->profile);
	case PCD__REQUEST__KIND_RELOAD:
		return handle_reload(call);
	case PCD__REQUEST__KIND_PING:
		call->reply.kind_case = PCD__REPLY__KIND_PING;
		call->reply.ping = call_message(call, &pcd__ping__descriptor);
		return 0;
	default:
		return pc_fail(-EOPNOTSUPP,
		               "pcd " PC_VERSION " does not know this request; upgrade it");
	}
}

void dispatch_abandon(const struct call *call)
{
	if (call->request->kind_case == PCD__REQUEST__KIND_START)
		handle_unanswered_start(call, call->request->start);
}

/* One recount is enough: a user who goes on closing events could otherwise keep us here. */
static bool make_room(struct call *call, bool *has_recounted)
{
	bool is_first = !*has_recounted;

	*has_recounted = true;
	if (is_first && open_events_recount(call->peer->charge.account))
		return true;

	size_t n_dropped = evict_for_shortage(call->peer->charge.account);

	call->n_evicted += n_dropped;
	return n_dropped;
}

void dispatch(struct call *call)
{
	bool has_recounted = false;
	int r;

	do {
		pc_error_clear();
		call->config_generation = config_generation;
		account_take_shortage(call->peer->charge.account);
		r = dispatch_only_reads(call)
		            ? 0
		            : charge_settle(&call->peer->charge, RESOURCE_CONNECTIONS);
		if (r == 0)
			r = handle(call, call->request);
	} while (r < 0 &&
	         (call_is_stale(call) || (r == -EDQUOT && make_room(call, &has_recounted))));
	if (r >= 0)
		return;

	/* A session that was made, and is now dropped, tells its collector by itself. */
	bool had_session = call->peer->unread_session;
	call_fail(call, r);
	if (!had_session)
		dispatch_abandon(call);
}
