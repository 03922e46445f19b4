/* Requests that stand for a program's own perf_event_open: see opener/forward.h. */
#include <string.h>

#include "daemon/counting/opener_client.h"
#include "daemon/forwarding/attr.h"
#include "daemon/forwarding/leaders.h"
#include "daemon/forwarding/open_events.h"
#include "daemon/server/handlers.h"
#include "daemon/sessions/admission.h"
#include "daemon/sessions/evlist_parse.h"
#include "proto/error.h"

static Pcd__Forwarded *begin_reply(struct call *call)
{
	call->reply.kind_case = PCD__REPLY__KIND_FORWARDED;
	return call->reply.forwarded = call_message(call, &pcd__forwarded__descriptor);
}

/* For what the kernel itself might have answered. Programs probe for that, so it is not logged. */
static int answer_with_errno(struct call *call, int error)
{
	call->reply.forwarded->error = (uint32_t)-error;
	call->reply.forwarded->reason = call_text(call, pc_error_message());
	return 0;
}

static int encode_named_event(struct call *call, const Pcd__ForwardRequest *asked,
                              const struct target *thread, struct encoding *ret)
{
	PC_AUTO(evlist_free) struct evlist *evlist = NULL;

	int r = evlist_parse(&call->peer->client, thread,
	                     (struct evlist_request){ .events = asked->event }, &evlist);
	if (r != 0 || !evlist)
		return r;
	const struct resolved_event *event = &evlist->events->resolved;
	if (evlist->count != 1 || evlist->open_list.n_events != 1 || event->weights[0] != 1)
		return pc_fail(-EINVAL, "'%s' is not one event of the kernel's; name one that is",
		               pc_quote(asked->event).text);

	*ret = evlist->open_list.events[0];
	if (!encoding_can_be_sampled(ret))
		return pc_fail(-EINVAL, "only user mode is sampled; choose a clock, page faults or "
		                        "an event of the core");

	uint32_t n_parts = encoding_is_on_core(ret) ? (uint32_t)n_core_pmus : 1;
	if (asked->part >= n_parts)
		return pc_fail(-EINVAL, "'%s' has no part %u", pc_quote(asked->event).text,
		               asked->part);
	core_pmu_encode(&core_pmus[asked->part], evlist->open_list.events, 1, 0, ret);
	call->reply.forwarded->parts = n_parts;
	return 0;
}

/*
 * Our copy of a leader outlasts the program's exec for a moment, and the signal of an overflow
 * would then kill the new program. That has neither the handler nor the ring, so it loses nothing.
 */
static void end_overflows_at_exec(struct forwarded_fields *fields)
{
	if (fields->sample_period &&
	    !(fields->flags & (PC_ATTR_FLAG(INHERIT) | PC_ATTR_FLAG(ENABLE_ON_EXEC))))
		fields->flags |= PC_ATTR_FLAG(REMOVE_ON_EXEC);
}

static int explain_refusal(struct call *call, const struct opener_reply *reply, int error)
{
	/* The user has to hear of these, and the administrator may want to. */
	if (!reply->error || reply->error == -EMFILE || reply->refusal == REFUSED_FORWARD_SAMPLING)
		return error;
	if (reply->error == -EINVAL)
		pc_error_set("pcd does not forward that event or one of its fields, or the kernel "
		             "finds them invalid");
	return answer_with_errno(call, reply->error);
}

static void log_first_use(struct peer *peer, const struct opener_request *request)
{
	uint32_t grant = request->forwarded.sample_period ? GRANT_FORWARD_SAMPLING : GRANT_FORWARD;

	if (!(peer->logged_grants & grant))
		log_within(account_log_limit(peer->charge.account), LOG_INFO,
		           "uid %u, pid %d: forwarded its perf_event_open, to %s thread %d",
		           peer->client.uid, peer->client.pid,
		           grant == GRANT_FORWARD ? "count" : "sample", request->tid);
	peer->logged_grants |= grant;
}

static int open_event(struct call *call, const struct opener_request *request, uint64_t leader_id,
                      const char *what)
{
	struct peer *peer = call->peer;
	struct opener_reply reply = { 0 };

	if (!peer->leaders &&
	    !(peer->leaders = leaders_new(peer->charge.account, peer->client.uid)))
		return pc_fail_no_memory();
	int leader = leaders_find(peer->leaders, leader_id);
	if (leader_id && leader < 0)
		return pc_fail(
			-EINVAL,
			"cannot add an event to a group: pcd knows only the leaders that this "
			"process has opened since pcd started; open the whole group again");

	int r = open_events_charge(peer->charge.account);
	if (r < 0)
		return r;
	r = opener_call(request, leader, what, &reply, &call->fds);
	if (r == 0)
		r = open_events_add(peer->charge.account, call->fds.fd[0]);
	if (r == 0)
		r = leaders_add_event(peer->leaders, leader_id, request, call->fds.fd[0]);
	if (r < 0) {
		pc_fds_close(&call->fds);
		open_events_refund(peer->charge.account);
		return explain_refusal(call, &reply, r);
	}
	log_first_use(peer, request);
	return 0;
}

int handle_forward(struct call *call, const Pcd__ForwardRequest *asked)
{
	const struct client *client = &call->peer->client;
	struct opener_request request = { .operation = OPEN_FORWARDED, .cpu = asked->cpu };
	PC_AUTO(target_free) struct target *thread = NULL;

	if (!(client->grants & GRANT_FORWARD))
		return opener_fail_refused(REFUSED_FORWARD, "the program's event");
	int r = call_expect_fds(call);
	if (r < 0)
		return r;

	begin_reply(call);
	if (asked->tid == -1)
		r = pc_fail(-EACCES, "pcd forwards no event on a whole CPU or a cgroup");
	if (r == 0)
		r = forwarded_attr_parse(asked->attr.data, asked->attr.len, !asked->leader,
		                         &request);
	if (r == 0 && asked->tid <= 0)
		r = pc_fail(-ESRCH, "there is no thread %d", asked->tid);
	if (r == 0)
		r = target_new_tasks(TARGET_THREAD, client->pid, &asked->tid, 1, &thread);
	if (r != 0 || !thread)
		return answer_with_errno(call, r);

	if (*asked->event)
		r = encode_named_event(call, asked, thread, request.events);
	if (r == 0)
		r = admission_begin(call->config_generation);
	if (r < 0)
		return r;
	if (!asked->leader && thread->tasks->process == client->pid)
		end_overflows_at_exec(&request.forwarded);
	request.client = *client;
	request.pid = thread->tasks->process;
	request.tid = thread->tasks->tid;
	return open_event(call, &request, asked->leader, target_name(thread).text);
}

int handle_release(struct call *call, const Pcd__ReleaseRequest *request)
{
	leaders_release(call->peer->leaders, request->leader);
	begin_reply(call);
	return 0;
}
