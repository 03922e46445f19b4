/*
 * Reads a session, and then resets or stops it if asked to.
 *
 * A read locks its session, and yields while it reads the kernel, builds rows and saves. It takes
 * effect at its snapshot. A session that has gone by then is refused, as any later read would be.
 * What happens to it after the snapshot does not change the answer, unless it adds a doubt.
 */
#include "daemon/server/describe.h"
#include "daemon/server/describe_shares.h"
#include "daemon/server/handlers.h"
#include "daemon/server/notes.h"
#include "daemon/sessions/region_collector.h"
#include "daemon/sessions/session_lifetime.h"
#include "daemon/sessions/session_lookup.h"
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

/* All that a reading is made from. */
struct read_state {
	struct session *session;
	struct counters *counters; /* its own at the snapshot */
	struct snapshot *now;
	struct thread_mark *mark; /* NULL unless it follows threads */
	bool continues;           /* the peer's last interval */
};

static void read_state_clear_at_exit(struct read_state *read)
{
	free(read->now);
	free(read->mark);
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

static void describe_bare(struct call *call, const struct evlist *evlist,
                          const struct interval *interval, Pcd__Reading *reading)
{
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
		reading->estimates[reading->n_estimates++] =
			value.slices ? value.margin * value.margin : 0;
		reading->estimates[reading->n_estimates++] = (double)value.slices;
		if (value.partial_reason)
			reading->gap = call_text(call, value.partial_reason);
	}
}

static struct interval interval_of(const struct peer *peer, const struct read_state *read)
{
	struct interval interval = session_interval(read->session, read->now);

	interval.counters = read->counters;
	if (read->continues) {
		interval.from = peer->interval_start;
		interval.carried = NULL;
	}
	return interval;
}

static const struct thread_mark *first_mark(const struct peer *peer, const struct read_state *read)
{
	if (read->continues)
		return peer->interval_threads;
	return read->session->threads ? read->session->threads->baseline : NULL;
}

/* The sockets come last. Nothing may yield between that and a reset, which starts them afresh. */
static void describe_values(struct call *call, const Pcd__ReadRequest *request,
                            const struct read_state *read, Pcd__Reading *reading)
{
	const struct session *session = read->session;
	struct interval interval = interval_of(call->peer, read);

	if (request->bare) {
		describe_bare(call, session->evlist, &interval, reading);
		return;
	}
	reading->n_counts = session->role == SESSION_REGIONS ? 0 : session->evlist->count;
	reading->counts = describe_counts(call, session->evlist, &interval);
	if (request->breakdown == PCD__READ_REQUEST__BREAKDOWN__PER_THREAD)
		describe_thread_shares(call, session, &interval, first_mark(call->peer, read),
		                       read->mark, reading);
	if (request->breakdown == PCD__READ_REQUEST__BREAKDOWN__PER_CPU)
		describe_cpu_shares(call, session, &interval, reading);
	add_socket_counts(call, session, read->continues, reading);
	if (!request->interval)
		notes_on_reading(call, session->evlist, reading);
}

static int charge_interval(struct peer *peer, const struct read_state *read)
{
	const struct thread_follower *threads = read->session->threads;

	return charge_set_for_reading(
		&peer->charge, RESOURCE_MEMORY,
		counters_snapshot_size(read->counters) +
			(read->mark ? thread_mark_size(threads->table, read->mark->n_threads) : 0));
}

static int lock_session(struct call *call, const Pcd__ReadRequest *request, struct session **ret)
{
	PC_AUTO(session_unref) struct session *session = NULL;

	int r = select_session(call, request->session, &session);
	if (r == 0)
		r = check_request(request, session);
	if (r == 0)
		r = call_lock_session(call, session);
	if (r == 0)
		*ret = session;
	return r;
}

/* The session is described at once, or it could be said to have ended with values from before. */
static int take_snapshot(struct call *call, const Pcd__ReadRequest *request,
                         struct read_state *read, Pcd__Reading *reading)
{
	struct session *session = read->session;

	if (!(read->now = session_snapshot_yielding(session)))
		return pc_fail_no_memory();
	if (!session_is_in_table(session))
		return session_fail_missing(&call->peer->client, session->id);
	read->counters = session->counters;
	read->continues = request->interval && call->peer->interval_session == session->id;
	session_update_sockets(session);
	session_extend_for_orphans(session, read->now);

	reading->continues = read->continues;
	reading->has_no_tables = session->role == SESSION_COLLECTOR && !session->n_lost_tables &&
	                         !region_collector_next_table(session, 0);
	if (!request->bare) {
		reading->session = describe_session(call, session);
		reading->session->elapsed_ns = session_elapsed_ns(
			session, interval_of(call->peer, read).from->time_ns, read->now->time_ns);
	}
	if (session->threads &&
	    !(read->mark = thread_follower_mark(session->threads, read->counters, read->now)))
		return pc_fail_no_memory();
	return 0;
}

static void conclude(struct peer *peer, const Pcd__ReadRequest *request, struct read_state *read)
{
	struct session *session = read->session;
	bool has_threads =
		!request->bare && request->breakdown == PCD__READ_REQUEST__BREAKDOWN__PER_THREAD;

	/* First, since announcing the read may save the session, and so read its sockets again. */
	if (request->interval && request->then)
		peer_forget_interval(peer);
	else if (request->interval)
		begin_interval(peer, session, PC_MOVE(read->now), PC_MOVE(read->mark));

	if (request->then == PCD__READ_REQUEST__THEN__STOP) {
		fiber_stop_yielding();
		session_drop(session);
		region_collector_drop_ended(session);
	} else if (request->then == PCD__READ_REQUEST__THEN__RESET) {
		session_reset(session, PC_MOVE(read->now), PC_MOVE(read->mark));
	} else {
		session_announce(session, has_threads ? SESSION_THREADS_READ : SESSION_READ);
	}
}

int handle_read(struct call *call, const Pcd__ReadRequest *request)
{
	PC_AUTO(read_state_clear) struct read_state read = { 0 };
	Pcd__Reading *reading = call_message(call, &pcd__reading__descriptor);

	int r = lock_session(call, request, &read.session);
	if (r == 0)
		r = take_snapshot(call, request, &read, reading);
	if (r == 0 && request->interval)
		r = charge_interval(call->peer, &read);
	if (r != 0)
		return r;

	describe_values(call, request, &read, reading);
	call->reply.kind_case = PCD__REPLY__KIND_READING;
	call->reply.reading = reading;
	r = call_check_reply(call);
	if (r == 0 && request->then && peer_has_gone(call->peer))
		r = pc_fail(-ESRCH, "the client has gone, so its session is left as it was");
	if (r == 0)
		conclude(call->peer, request, &read);
	return r;
}
