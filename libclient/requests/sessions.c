#include "libclient/requests/sessions.h"

#include "libclient/requests/liveness.h"
#include "libclient/requests/metric_list.h"
#include "libclient/requests/no_events.h"
#include "libclient/requests/read.h"
#include "libclient/requests/wire.h"
#include "proto/error.h"

const char *pc_default_events(void)
{
	const char *events = secure_getenv("PC_EVENTS");

	return events && !pc_events_are_none() ? events : "";
}

static struct pc_session_info decode_session(struct pc_arena *arena, const Pcd__Session *session)
{
	return (struct pc_session_info){
		.id = session->id,
		.name = pc_arena_text(arena, session->name),
		.events = pc_arena_text(arena, session->events),
		.uid = session->uid,
		.target = pc_target_from_wire(arena, session->target),
		.role = (enum pc_session_role)session->role,
		.is_collected = session->collected,
		.has_ended = session->ended,
		.elapsed_ns = session->elapsed_ns,
		.expires_in_ns = session->expires_in_ns,
		.reset_in_ns = session->reset_in_ns,
		.notes = pc_notes_from_wire(arena, session),
		.formulas = pc_formulas_from_wire(arena, session->metrics, session->n_metrics),
		.rows = pc_event_rows_from_wire(arena, session->counts, session->n_counts),
	};
}

static Pcd__StartRequest__Lifetime lifetime_of(unsigned flags)
{
	if (flags & PC_SESSION_KEEP)
		return PCD__START_REQUEST__LIFETIME__UNTIL_STOPPED;
	if (flags & PC_SESSION_FOR_PARENT)
		return PCD__START_REQUEST__LIFETIME__WITH_PARENT;
	return PCD__START_REQUEST__LIFETIME__WITH_CALLER;
}

/* The count keeps threads apart, and the time an earlier process that had the same pid. */
static uint64_t new_token(void)
{
	static _Atomic uint16_t count;

	return pc_now_ns() << 16 | ++count;
}

int pc_request_start(struct pc_channel *channel, const struct pc_start *start,
                     struct pc_arena *arena, struct pc_session_info *ret, struct pc_fds *fds)
{
	const struct pc_session_options *options = &start->options;
	pid_t caller = options->target == PC_TARGET_THREAD ? gettid() : getpid();
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;
	Pcd__Target target = PCD__TARGET__INIT;
	Pcd__StartRequest wire = PCD__START_REQUEST__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;

	target.kind = (Pcd__Target__Kind)options->target;
	target.pids = options->n_pids ? (pid_t *)options->pids : &caller;
	target.n_pids = options->n_pids ? options->n_pids : 1;
	target.cgroup = pc_wire_text(options->cgroup);
	target.cpus = pc_wire_text(options->cpus);
	target.job = pc_wire_text(options->job);

	wire.target = &target;
	wire.events = pc_wire_text(options->events ? options->events : pc_default_events());
	wire.name = pc_wire_text(options->name);
	wire.lifetime = lifetime_of(options->flags);
	wire.on_exec = (options->flags & PC_SESSION_ON_EXEC) != 0;
	wire.tree = (options->flags & PC_SESSION_TREE) != 0;
	wire.per_thread = start->breakdown == PC_PER_THREAD;
	wire.long_turns = start->has_long_turns;
	wire.role = (Pcd__StartRequest__Role)start->role;
	wire.token = new_token();
	wire.shares_rows = true;
	wire.adds_terms = start->role == PC_ROLE_INTERNAL || start->role == PC_ROLE_REGIONS;

	int r = pc_metrics_to_wire(arena, options->metrics, &wire.metrics, &wire.formulas);
	if (r != 0)
		return r;
	wire.formulas->usual = start->has_usual_metrics;

	request.kind_case = PCD__REQUEST__KIND_START;
	request.start = &wire;
	if (start->must_be_heard && pc_daemon_is_silent())
		close_at_exit(&(int){ pc_post(&request) });

	r = pc_channel_call(channel, &request, PCD__REPLY__KIND_SESSION, &reply, fds);
	if (r != 0)
		return r;

	if (wire.tree && !reply->session->tree) {
		pc_request_stop(channel, reply->session->id);
		return pc_fail(-EOPNOTSUPP,
		               "this pcd cannot count a tree of processes; upgrade it");
	}
	*ret = decode_session(arena, reply->session);
	if (arena->has_failed)
		pc_request_stop(channel, ret->id);
	return pc_arena_check(arena);
}

int pc_request_find(struct pc_channel *channel, uint64_t id, const char *name,
                    struct pc_arena *arena, struct pc_session_info *ret)
{
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;
	Pcd__Selector selector = PCD__SELECTOR__INIT;
	Pcd__FindRequest find = PCD__FIND_REQUEST__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;

	selector.id = id;
	selector.name = pc_wire_text(name);
	find.session = &selector;
	request.kind_case = PCD__REQUEST__KIND_FIND;
	request.find = &find;
	int r = pc_channel_call(channel, &request, PCD__REPLY__KIND_SESSION, &reply, NULL);
	if (r != 0)
		return r;
	*ret = decode_session(arena, reply->session);
	return pc_arena_check(arena);
}

int pc_request_list(struct pc_channel *channel, struct pc_arena *arena,
                    struct pc_session_infos *ret, uint64_t *ret_evicted)
{
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;
	Pcd__ListRequest list = PCD__LIST_REQUEST__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;

	request.kind_case = PCD__REQUEST__KIND_LIST;
	request.list = &list;
	int r = pc_channel_call(channel, &request, PCD__REPLY__KIND_SESSIONS, &reply, NULL);
	if (r != 0)
		return r;

	*ret_evicted = reply->sessions->evicted;
	*ret = (struct pc_session_infos){ 0 };
	for (size_t i = 0; i < reply->sessions->n_sessions; i++)
		PC_APPEND(arena, *ret, decode_session(arena, reply->sessions->sessions[i]));
	return pc_arena_check(arena);
}
