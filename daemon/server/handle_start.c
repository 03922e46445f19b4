/* Starts a session. One for regions also gets its table here. */
#include "daemon/server/describe.h"
#include "daemon/server/handlers.h"
#include "daemon/server/metric_messages.h"
#include "daemon/sessions/evlist_parse.h"
#include "daemon/sessions/job.h"
#include "daemon/sessions/region_collector.h"
#include "daemon/sessions/session_create.h"
#include "proto/error.h"

static int make_target(const struct client *client, const Pcd__Target *target, struct target **ret)
{
	if (!target)
		return pc_fail(-EINVAL, "a session needs a target");

	switch (target->kind) {
	case PCD__TARGET__KIND__PROCESS:
	case PCD__TARGET__KIND__THREAD:
		return target_new_tasks((enum target_kind)target->kind, client->pid, target->pids,
		                        target->n_pids, ret);
	case PCD__TARGET__KIND__CGROUP:
		return target_new_cgroup(target->cgroup, ret);
	case PCD__TARGET__KIND__JOB:
		return job_make_target(client, target->job, ret);
	case PCD__TARGET__KIND__CPUS:
		return target_new_cpus(target->cpus, ret);
	case PCD__TARGET__KIND__MACHINE:
		return target_new_cpus(NULL, ret);
	default:
		return pc_fail(-EOPNOTSUPP, "this pcd does not know targets of kind %d; upgrade it",
		               (int)target->kind);
	}
}

static int check_role(const struct call *call, Pcd__StartRequest__Role role)
{
	if ((unsigned)role > PCD__START_REQUEST__ROLE__REGIONS)
		return pc_fail(-EOPNOTSUPP, "this pcd does not know role %d; upgrade it",
		               (int)role);
	return role == PCD__START_REQUEST__ROLE__REGIONS ? call_expect_fds(call) : 0;
}

static int hand_over_table(struct call *call, struct session *session)
{
	int copy = region_holder_open_writable(session->region_holder);

	if (copy >= 0)
		call->fds.fd[call->fds.count++] = copy;
	return copy < 0 ? copy : 0;
}

static int start_session(struct call *call, const Pcd__StartRequest *request, struct session **ret)
{
	struct session_request start = {
		.client = &call->peer->client,
		.config_generation = call->config_generation,
		.events = request->events,
		.adds_terms = request->adds_terms,
		.name = request->name,
		.token = request->token,
		.on_exec = request->on_exec,
		.takes_tree = request->tree,
		.is_per_thread = request->per_thread,
		.has_long_turns = request->long_turns,
		.role = (enum session_role)request->role,
	};
	struct target *target = NULL;

	int r = decode_metrics(call, request->metrics, request->formulas, &start.metrics);
	start.metrics.shares_rows |= request->shares_rows;
	if (request->formulas && request->formulas->usual && !*request->events &&
	    !*request->metrics) {
		start.metrics.names = evlist_usual_metrics;
		start.metrics.only_listed = true;
	}
	if (r == 0)
		r = call_find_owner(call, request->lifetime, &start.owner);
	if (r == 0)
		r = make_target(start.client, request->target, &target);
	if (r == 0 && start.role == SESSION_REGIONS)
		start.collector_id = region_collector_id_for(start.client);
	start.groups = peer_groups(call->peer->socket);
	return r != 0 ? r : session_start(&start, target, ret);
}

void handle_unanswered_start(const struct call *call, const Pcd__StartRequest *request)
{
	if (request->role == PCD__START_REQUEST__ROLE__REGIONS)
		region_collector_note_refusal(&call->peer->client);
}

int handle_start(struct call *call, const Pcd__StartRequest *request)
{
	struct session *session = session_by_token(&call->peer->client, request->token);

	int r = check_role(call, request->role);
	if (r == 0 && session && session->role != (enum session_role)request->role)
		r = pc_fail(-EINVAL,
		            "this token has started a session of another role; choose a new one");
	if (r == 0 && !session)
		r = start_session(call, request, &session);
	if (r != 0)
		return r;

	session->n_evicted += call->n_evicted;
	call->peer->unread_session = session->id;
	if (session->region_holder && (r = hand_over_table(call, session)) < 0)
		return r;
	call->reply.kind_case = PCD__REPLY__KIND_SESSION;
	call->reply.session = describe_session(call, session);
	call->reply.session->tree = request->tree;
	if (session->sockets[SOCKET_ENERGY])
		call->reply.session->reset_in_ns =
			growth(pc_now_ns(), session->sockets[SOCKET_ENERGY]->clean_start_ns);
	call->reply.session->n_counts = session->evlist->count;
	call->reply.session->counts = describe_evlist(call, session->evlist);
	return 0;
}
