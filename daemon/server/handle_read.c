/* Reads a session, and then resets or stops it if asked to. */
#include "daemon/server/describe.h"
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

static Pcd__Share **describe_shares(struct call *call, const struct session *session,
                                    struct interval interval)
{
	const struct counters *counters = session->counters;
	Pcd__Share **shares = call_alloc(call, counters->n_contexts * sizeof(*shares));

	/* What was carried over belongs to no one context. */
	interval.partial_reason = interval.carried ? interval.carried->partial_reason : NULL;
	interval.carried = NULL;
	interval.n_contexts = 1;
	for (interval.first_context = 0; interval.first_context < counters->n_contexts;
	     interval.first_context++) {
		Pcd__Share *share = call_message(call, &pcd__share__descriptor);

		share->id = counters->contexts[interval.first_context].id;
		share->n_counts = session->evlist->count;
		share->counts = describe_counts(call, session->evlist, &interval);
		shares[interval.first_context] = share;
	}
	return shares;
}

static Pcd__Reading *describe_reading(struct call *call, const struct session *session,
                                      const struct interval *interval,
                                      Pcd__ReadRequest__Breakdown breakdown)
{
	Pcd__Reading *reading = call_message(call, &pcd__reading__descriptor);

	reading->session = describe_session(call, session);
	reading->session->elapsed_ns =
		session_elapsed_ns(session, interval->from->time_ns, interval->to->time_ns);
	reading->n_counts = session->role == SESSION_REGIONS ? 0 : session->evlist->count;
	reading->counts = describe_counts(call, session->evlist, interval);

	if (breakdown == PCD__READ_REQUEST__BREAKDOWN__PER_THREAD) {
		reading->n_threads = interval->n_contexts;
		reading->threads = describe_shares(call, session, *interval);
	} else if (breakdown == PCD__READ_REQUEST__BREAKDOWN__PER_CPU) {
		reading->n_cpus = interval->n_contexts;
		reading->cpus = describe_shares(call, session, *interval);
	}
	return reading;
}

static Pcd__Reading *describe_bare(struct call *call, const struct session *session,
                                   const struct interval *interval)
{
	Pcd__Reading *reading = call_message(call, &pcd__reading__descriptor);
	const struct evlist *evlist = session->evlist;

	reading->samples = call_alloc(call, 3 * evlist->count * sizeof(uint64_t));
	for (const struct evsel *event = evlist->events;
	     event && event < evlist->events + evlist->count; event++) {
		struct value value = value_of(event, interval);

		reading->samples[reading->n_samples++] = value.raw.value;
		reading->samples[reading->n_samples++] = value.raw.enabled_ns;
		reading->samples[reading->n_samples++] = value.raw.running_ns;
		if (value.partial_reason)
			reading->gap = call_text(call, value.partial_reason);
	}
	return reading;
}

int handle_read(struct call *call, const Pcd__ReadRequest *request)
{
	struct peer *peer = call->peer;
	PC_AUTO(session_unref) struct session *session = NULL;

	int r = select_session(call, request->session, &session);
	if (r == 0)
		r = check_request(request, session);
	if (r == 0 && request->interval)
		r = charge_set_for_reading(&peer->charge, RESOURCE_MEMORY,
		                           counters_snapshot_size(session->counters));
	if (r < 0)
		return r;

	PC_AUTO(free) struct snapshot *now = session_snapshot(session);
	if (!now)
		return pc_fail_no_memory();
	session_extend_for_orphans(session, now);

	bool continues_interval = request->interval && peer->interval_session == session->id;
	struct interval interval = session_interval(session, now);
	if (continues_interval) {
		interval.from = peer->interval_start;
		interval.carried = NULL;
	}
	call->reply.kind_case = PCD__REPLY__KIND_READING;
	call->reply.reading =
		request->bare ? describe_bare(call, session, &interval)
			      : describe_reading(call, session, &interval, request->breakdown);

	if (!request->bare && !request->interval)
		notes_on_reading(call, session->evlist, call->reply.reading);
	call->reply.reading->continues = continues_interval;
	r = call_check_reply(call);
	if (r < 0)
		return r;

	if (request->then == PCD__READ_REQUEST__THEN__STOP) {
		session_drop(session);
		region_collector_drop_ended(session);
	} else if (request->then == PCD__READ_REQUEST__THEN__RESET) {
		session_reset(session, PC_MOVE(now));
	} else {
		session_announce(session, SESSION_READ);
	}
	if (request->interval && now) {
		peer->interval_session = request->then ? 0 : session->id;
		free(peer->interval_start);
		peer->interval_start = PC_MOVE(now);
	}
	return 0;
}
