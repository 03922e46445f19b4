#include "daemon/server/describe_subject.h"

#include <linux/perf_event.h>

#include "daemon/counting/paced_groups.h"
#include "daemon/server/describe.h"
#include "daemon/watches/watch_counters.h"

_Static_assert((int)WATCH_TARGET_REFUSED == (int)PCD__SUBJECT__STATE__REFUSED,
               "this enum is numbered as on the wire");

static bool is_monitor(const struct call *call)
{
	return call->peer->client.grants & GRANT_MONITOR;
}

/* A watch shows its owner no event that they could not have counted themselves. */
static bool may_see_event(const struct call *call, const struct evsel *event)
{
	uint32_t grants = call->peer->client.grants;

	for (const struct encoding *term = event->resolved.terms;
	     !is_monitor(call) && term < event->resolved.terms + event->resolved.n_terms; term++)
		if (term->type != PERF_TYPE_SOFTWARE &&
		    (!encoding_is_on_core(term) ||
		     ((term->modes & PC_MODE_KERNEL) && !(grants & GRANT_KERNEL_MODE))))
			return false;
	return true;
}

static bool is_late(const struct watch_target *watched, const struct evsel *event)
{
	return event->event_index >= 0 && (watched->late.indexes >> event->event_index & 1);
}

/* Why the watch target as a whole has missed some or all of this event, or NULL. */
static const char *shortfall(const struct watch_target *watched, const struct evsel *event)
{
	if (watched->state == WATCH_TARGET_REFUSED)
		return "pcd has no room to count it now; see 'pcctl watches'";
	return is_late(watched, event)
	               ? "it was added to the watch later, and misses the time before"
	               : NULL;
}

static struct value value_for(const struct call *call, const struct watch_target *watched,
                              const struct evsel *event, const struct interval *interval)
{
	struct value value = value_of(event, interval);
	const char *reason = shortfall(watched, event);

	if (!may_see_event(call, event))
		return value_not_counted("it is for root and monitors");
	if (!reason || (value.status == VALUE_NOT_COUNTED && watched->counters))
		return value;
	if (value.status == VALUE_NOT_COUNTED)
		return value_not_counted(reason);
	value.status = VALUE_PARTIAL;
	value.reason = reason;
	return value;
}

static Pcd__Count **describe_values(struct call *call, const struct watch_target *watched,
                                    const struct interval *interval)
{
	const struct evlist *evlist = watched->evlist;
	Pcd__Count **counts = call_alloc(call, evlist->count * sizeof(*counts));

	for (size_t i = 0; i < evlist->count; i++) {
		counts[i] = describe_count(call, &evlist->events[i],
		                           value_for(call, watched, &evlist->events[i], interval));
		describe_sockets(call, &evlist->events[i], interval, counts[i]);
	}
	return counts;
}

static void describe_late(struct call *call, const struct watch_target *watched,
                          const struct interval *interval, Pcd__Subject *out)
{
	struct interval recent = *interval;

	if (!(recent.carried = watched->late.totals))
		return;
	for (size_t i = 0; i < out->n_counts && i < 64; i++)
		out->late_counts |= (uint64_t)is_late(watched, &watched->evlist->events[i]) << i;
	out->n_recent_counts = out->n_counts;
	out->recent_counts = describe_values(call, watched, &recent);
	out->recent_ns = growth(watched->late.elapsed_before_ns, out->elapsed_ns);
}

static Pcd__Usage *describe_usage(struct call *call, const struct watch_target *watched)
{
	Pcd__Usage *out = call_message(call, &pcd__usage__descriptor);
	const struct watch_usage *usage = &watched->usage;
	bool is_unread = watched->state == WATCH_TARGET_REFUSED;

	out->cpus = call_text(call, usage->cpus);
	out->cpu_quota = usage->cpu_quota;
	out->cpu_ns = watch_usage_cpu_ns(usage);
	out->peak_memory_bytes = usage->peak_bytes;
	out->cpu_is_partial = usage->cpu_is_partial || is_unread;
	out->memory_is_partial = usage->memory_is_partial || is_unread;
	return out;
}

static bool had_whole_node(const struct watch_target *watched)
{
	struct pc_cpuset own, online;

	return !watched->energy.had_neighbours && watched->usage.cpus &&
	       pc_cpuset_parse(watched->usage.cpus, &own) == 0 && pc_cpuset_online(&online) == 0 &&
	       pc_cpuset_count_common(&own, &online) == pc_cpuset_count(&online);
}

static bool is_over(const struct watch_target *watched)
{
	struct pc_job_run current;

	return !watched->usage.is_populated &&
	       !(job_current_run(watched->job.id, &current) && current.run == watched->run);
}

/*
 * The share tells of the node's energy, so an owner needs the grant for that. They see one figure
 * for a run of a second or more. Figures from between its steps would serve as a fine meter.
 */
static bool may_see_energy(const struct call *call, const struct watch_target *watched)
{
	if (is_monitor(call))
		return true;
	if (watch_counters_elapsed_ns(watched) < PACED_PERIOD_NS || !is_over(watched))
		return false;
	return (call->peer->client.grants & socket_grant(SOCKET_ENERGY)) ||
	       (config.sockets[SOCKET_ENERGY].is_for_exclusive_jobs && had_whole_node(watched));
}

static Pcd__EnergyShare *describe_energy(struct call *call, const struct watch_target *watched)
{
	if (!watched->energy.is_known || !may_see_energy(call, watched))
		return NULL;

	Pcd__EnergyShare *out = call_message(call, &pcd__energy_share__descriptor);
	out->joules = watched->energy.joules;
	out->is_partial =
		energy_share_is_partial(&watched->energy) || watched->usage.cpu_is_partial;
	return out;
}

Pcd__Subject *describe_subject(struct call *call, const struct watch_target *watched,
                               const struct interval *interval)
{
	Pcd__Subject *out = call_message(call, &pcd__subject__descriptor);

	out->state = (Pcd__Subject__State)watched->state;
	out->cpu = watched->cpu;
	out->cgroup = call_text(call, watched->cpu < 0 ? watched->path : "");
	out->in_delegated = watched->in_delegated;
	out->job = call_text(call, watched->job.id);
	out->run = watched->run;
	out->is_whole_job = watch_target_is_whole_job(watched);
	out->has_owner = watched->owner != PC_NO_OWNER;
	out->owner = out->has_owner ? watched->owner : 0;

	out->elapsed_ns = watch_counters_elapsed_ns(watched);
	out->missed_ns = watched->missed_ns;
	out->start_date_ns = watched->start_date_ns;
	if (watched->state == WATCH_TARGET_FINISHED) {
		out->end_date_ns = watched->end_date_ns;
		out->finished_ago_ns = growth(watched->finished_ns, pc_now_ns());
	}
	out->usage = watched->cpu < 0 ? describe_usage(call, watched) : NULL;
	out->energy = describe_energy(call, watched);

	out->has_gap = watched->closed_totals->partial_reason != NULL;
	out->n_counts = watched->evlist->count;
	out->counts = describe_values(call, watched, interval);
	describe_late(call, watched, interval, out);
	return out;
}
