/* Reads a session, and then resets or stops it if asked to. */
#include "daemon/server/describe.h"
#include "daemon/server/describe_shares.h"
#include "daemon/server/handlers.h"
#include "daemon/server/notes.h"
#include "daemon/sessions/region_collector.h"
#include "daemon/sessions/session_lifetime.h"
#include "proto/error.h"

static int check_request(const Pcd__ReadRequest *request, const struct session *session)
{
	const struct target *target = session->target;
	bool on_tasks = target_kind_is_task(target->kind);

	if ((unsigned)request->then > PCD__READ_REQUEST__THEN__STOP ||
	    (unsigned)request->breakdown > PCD__READ_REQUEST__BREAKDOWN__PER_CPU)
		return pc_fail(-EOPNOTSUPP, "this pcd does not know that kind of read; upgrade it");
	if (request->breakdown == PCD__READ_REQUEST__BREAKDOWN__PER_THREAD && !on_tasks)
		return pc_fail(-EINVAL, "%s is counted per CPU, not per thread; use --per-cpu",
		               target_name(target).text);
	if (request->breakdown == PCD__READ_REQUEST__BREAKDOWN__PER_CPU && on_tasks)
		return pc_fail(-EINVAL, "%s is counted per thread, not per CPU; use --per-thread",
		               target_name(target).text);
	if (session->role == SESSION_REGIONS && request->then == PCD__READ_REQUEST__THEN__RESET)
		return pc_fail(-EINVAL, "regions are their program's totals, and cannot be reset; "
		                        "read them plainly");
	if (request->interval && request->then == PCD__READ_REQUEST__THEN__RESET)
		return pc_fail(-EINVAL, "an interval reading cannot also reset; choose one");
	return 0;
}

static Pcd__Reading *describe_reading(struct call *call, const struct session *session,
                                      const struct interval *interval)
{
	Pcd__Reading *reading = call_message(call, &pcd__reading__descriptor);

	reading->session = describe_session(call, session);
	reading->session->elapsed_ns =
		session_elapsed_ns(session, interval->from->time_ns, interval->to->time_ns);
	reading->n_counts = session->role == SESSION_REGIONS ? 0 : session->evlist->count;
	reading->counts = describe_counts(call, session->evlist, interval);
	return reading;
}

/* Fills in the rows that the session's own counters have left as not counted. */
static void add_socket_counts(struct call *call, const struct session *session,
                              bool continues_interval, Pcd__Reading *reading)
{
	for (enum socket_kind kind = 0; kind < SOCKET_KINDS; kind++) {
		const struct socket_counters *sockets = session->sockets[kind];
		const struct closed_totals *mark =
			continues_interval ? call->peer->interval_sockets[kind] : NULL;

		for (size_t i = 0, row = 0; sockets && i < reading->n_counts; i++) {
			const struct evsel *event = &session->evlist->events[i];

			if (!evsel_is_on_socket(event, kind))
				continue;
			reading->counts[i] = describe_count(
				call, event,
				socket_counters_value(
					sockets, row++, mark, reading->session->elapsed_ns,
					session->ended_ns ? session->ended_ns : pc_now_ns()));
			reading->counts[i]->sockets =
				describe_socket_list(call, &sockets->claim.sockets);
		}
	}
}

/* The peer keeps the last two. Without memory, the next interval is as if pcd had restarted. */
static void begin_interval(struct peer *peer, const struct session *session, struct snapshot *now,
                           struct thread_mark *mark)
{
	peer_forget_interval(peer);
	peer->interval_session = session->id;
	peer->interval_start = now;
	peer->interval_threads = mark;
	for (size_t i = 0; i < SOCKET_KINDS; i++)
		if (session->sockets[i] &&
		    !(peer->interval_sockets[i] = socket_counters_mark(session->sockets[i])))
			peer->interval_session = 0;
}

static Pcd__Reading *describe_bare(struct call *call, const struct session *session,
                                   const struct interval *interval)
{
	Pcd__Reading *reading = call_message(call, &pcd__reading__descriptor);
	const struct evlist *evlist = session->evlist;

	reading->samples = call_alloc(call, 3 * evlist->count * sizeof(uint64_t));
	reading->estimates = call_alloc(call, 3 * evlist->count * sizeof(double));
	for (const struct evsel *event = evlist->events;
	     event && event < evlist->events + evlist->count; event++) {
		struct value value = value_of(event, interval);

		reading->samples[reading->n_samples++] = value.raw.value;
		reading->samples[reading->n_samples++] = value.raw.enabled_ns;
		reading->samples[reading->n_samples++] = value.raw.running_ns;
		reading->estimates[reading->n_estimates++] =
			(double)(int64_t)((uint64_t)value.count - value.raw.value);
		reading->estimates[reading->n_estimates++] = value.slices ? value.margin : 0;
		reading->estimates[reading->n_estimates++] = (double)value.slices;
		if (value.partial_reason)
			reading->gap = call_text(call, value.partial_reason);
	}
	return reading;
}

static Pcd__Reading *describe(struct call *call, const Pcd__ReadRequest *request,
                              const struct session *session, const struct snapshot *now,
                              const struct thread_mark *mark)
{
	const struct peer *peer = call->peer;
	bool continues = request->interval && peer->interval_session == session->id;
	struct interval interval = session_interval(session, now);
	const struct thread_mark *from = session->threads ? session->threads->baseline : NULL;

	if (continues) {
		interval.from = peer->interval_start;
		interval.carried = NULL;
		from = peer->interval_threads;
	}

	Pcd__Reading *reading = request->bare ? describe_bare(call, session, &interval)
	                                      : describe_reading(call, session, &interval);
	if (!request->bare && request->breakdown == PCD__READ_REQUEST__BREAKDOWN__PER_THREAD)
		describe_thread_shares(call, session, &interval, from, mark, reading);
	if (!request->bare && request->breakdown == PCD__READ_REQUEST__BREAKDOWN__PER_CPU)
		describe_cpu_shares(call, session, &interval, reading);
	add_socket_counts(call, session, continues, reading);
	if (!request->bare && !request->interval)
		notes_on_reading(call, session->evlist, reading);
	reading->continues = continues;
	return reading;
}

static int charge_interval(struct peer *peer, const struct session *session,
                           const struct thread_mark *mark)
{
	return charge_set_for_reading(
		&peer->charge, RESOURCE_MEMORY,
		counters_snapshot_size(session->counters) +
			(mark ? thread_mark_size(session->threads->table, mark->n_threads) : 0));
}

int handle_read(struct call *call, const Pcd__ReadRequest *request)
{
	struct peer *peer = call->peer;
	PC_AUTO(session_unref) struct session *session = NULL;

	int r = select_session(call, request->session, &session);
	if (r == 0)
		r = check_request(request, session);
	if (r < 0)
		return r;

	PC_AUTO(free) struct snapshot *now = session_snapshot(session);
	PC_AUTO(free) struct thread_mark *mark = NULL;
	if (!now || (session->threads &&
	             !(mark = thread_follower_mark(session->threads, session->counters, now))))
		return pc_fail_no_memory();
	if (request->interval && (r = charge_interval(peer, session, mark)) < 0)
		return r;
	session_update_sockets(session);
	session_extend_for_orphans(session, now);

	call->reply.kind_case = PCD__REPLY__KIND_READING;
	call->reply.reading = describe(call, request, session, now, mark);
	r = call_check_reply(call);
	if (r < 0)
		return r;

	/* First, since announcing the read may save the session, and so read its sockets again. */
	if (request->interval && request->then)
		peer_forget_interval(peer);
	else if (request->interval)
		begin_interval(peer, session, PC_MOVE(now), PC_MOVE(mark));

	if (request->then == PCD__READ_REQUEST__THEN__STOP) {
		session_drop(session);
		region_collector_drop_ended(session);
	} else if (request->then == PCD__READ_REQUEST__THEN__RESET) {
		session_reset(session, PC_MOVE(now), PC_MOVE(mark));
	} else {
		session_announce(session, call->reply.reading->n_threads ? SESSION_THREADS_READ
		                                                         : SESSION_READ);
	}
	return 0;
}
