#include "daemon/server/describe.h"

#include "daemon/events/modifiers.h"
#include "daemon/events/topology.h"
#include "daemon/server/metric_messages.h"
#include "daemon/server/notes.h"
#include "daemon/sessions/session_lookup.h"
#include "proto/error.h"

_Static_assert((int)TARGET_MACHINE == (int)PCD__TARGET__KIND__MACHINE &&
                       (int)SESSION_REGIONS == (int)PCD__START_REQUEST__ROLE__REGIONS &&
                       (int)VALUE_NOT_COUNTED == (int)PCD__COUNT__STATUS__NOT_COUNTED,
               "these enums are numbered as on the wire");

Pcd__Target *describe_target(struct call *call, const struct target *target)
{
	Pcd__Target *out = call_message(call, &pcd__target__descriptor);
	char cpus[PC_CPU_LIST_SIZE] = "";

	out->kind = (Pcd__Target__Kind)target->kind;
	out->n_pids = target->n_tasks;
	out->pids = call_alloc(call, target->n_tasks * sizeof(*out->pids));
	for (size_t i = 0; i < target->n_tasks; i++)
		out->pids[i] = target->tasks[i].asked;

	if (target->kind != TARGET_CGROUP)
		pc_cpuset_format(target->cpus, cpus, sizeof(cpus));
	out->cpus = call_text(call, cpus);
	out->cgroup = call_text(call, target->cgroup_path);
	out->job = call_text(call, target->job);
	return out;
}

static Pcd__Session *describe_without_metrics(struct call *call, const struct session *session)
{
	Pcd__Session *out = call_message(call, &pcd__session__descriptor);

	out->id = session->id;
	out->name = call_text(call, session->name);
	out->uid = session->uid;
	out->target = describe_target(call, session->target);
	out->events = call_text(call, session->evlist->list);
	out->elapsed_ns = session_elapsed_ns(session, session->baseline->time_ns, pc_now_ns());
	out->ended = session->ended_ns != 0;
	out->expires_in_ns = session_expires_in_ns(session);
	out->role = (Pcd__StartRequest__Role)session->role;
	out->collected = session_by_id(session_collector_id(session)) != NULL;
	notes_on_session(call, session, out);
	return out;
}

Pcd__Session *describe_session_briefly(struct call *call, const struct session *session)
{
	Pcd__Session *out = describe_without_metrics(call, session);

	out->metrics = describe_ratios(call, session->evlist, &out->n_metrics);
	return out;
}

Pcd__Session *describe_session(struct call *call, const struct session *session)
{
	Pcd__Session *out = describe_without_metrics(call, session);

	out->n_metrics = session->evlist->n_metrics;
	out->metrics = describe_metrics(call, session->evlist);
	return out;
}

Pcd__Count *describe_count(struct call *call, const struct evsel *event, struct value value)
{
	Pcd__Count *count = call_message(call, &pcd__count__descriptor);
	double scale = event->resolved.scale;

	/* Clients take 63 bits, which energy fills at 2.15 GJ. Its low bits are always zero. */
	for (; value.count > INT64_MAX; scale *= 2) {
		value.count /= 2;
		value.margin /= 2;
	}
	count->event = call_text(call, modifiers_label(event->spelling).text);
	count->modes = event->resolved.modes;
	count->status = (Pcd__Count__Status)value.status;
	count->value = (uint64_t)value.count;
	count->coverage = value.coverage;
	count->margin = value.margin > 0 ? value.margin : 0;
	count->reason = call_text(call, value.reason);
	count->unit = call_text(call, event->resolved.unit);
	count->scale = scale;
	count->enabled_ns = value.raw.enabled_ns;
	count->running_ns = value.raw.running_ns;
	count->is_clock = event->event_index >= 0 && resolved_is_clock(&event->resolved);
	count->term_of = (uint32_t)event->term_of;
	return count;
}

char *describe_socket_list(struct call *call, const struct pc_cpuset *sockets)
{
	char list[256];

	pc_cpuset_format(sockets, list, sizeof(list));
	return call_text(call, list);
}

void describe_sockets(struct call *call, const struct evsel *event, const struct interval *interval,
                      Pcd__Count *count)
{
	const struct resolved_event *resolved = &event->resolved;
	struct pc_cpuset readers = { 0 };

	if (!resolved->is_of_socket || !resolved->only_on)
		return;
	for (size_t i = 0; i < interval->n_contexts; i++) {
		int cpu = interval->counters->contexts[interval->first_context + i].id;

		for (size_t term = 0; term < resolved->n_terms; term++)
			if (pc_cpuset_has(resolved_term_cpus(resolved, term), cpu))
				pc_cpuset_add(&readers, cpu);
	}

	struct pc_cpuset sockets = topology_sockets_of(&readers);
	count->sockets = describe_socket_list(call, &sockets);
}

Pcd__Count **describe_counts(struct call *call, const struct evlist *evlist,
                             const struct interval *interval)
{
	Pcd__Count **counts = call_alloc(call, evlist->count * sizeof(*counts));

	for (size_t i = 0; i < evlist->count; i++) {
		counts[i] = describe_count(call, &evlist->events[i],
		                           value_of(&evlist->events[i], interval));
		describe_sockets(call, &evlist->events[i], interval, counts[i]);
	}
	return counts;
}

Pcd__Count **describe_evlist(struct call *call, const struct evlist *evlist)
{
	Pcd__Count **counts = call_alloc(call, evlist->count * sizeof(*counts));

	for (size_t i = 0; i < evlist->count; i++)
		counts[i] = describe_count(call, &evlist->events[i],
		                           value_at_start(&evlist->events[i]));
	return counts;
}

int select_session(const struct call *call, const Pcd__Selector *selector, struct session **ret)
{
	/* Otherwise the client could read some new session that has the same id. */
	if (call->request->epoch && call->request->epoch != sessions_epoch())
		return pc_fail(-ESRCH,
		               "pcd was stopped meanwhile, and the session is lost; start anew");
	return session_lookup(&call->peer->client, selector ? selector->id : 0,
	                      selector ? selector->name : "", ret);
}
