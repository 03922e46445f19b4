#include "libclient/requests/watches.h"

#include "libclient/requests/wire.h"
#include "libclient/results/metric.h"
#include "proto/cpuset.h"
#include "proto/error.h"

static struct pc_watch decode_watch(struct pc_arena *arena, const Pcd__Watch *watch)
{
	return (struct pc_watch){
		.name = pc_arena_text(arena, watch->name),
		.cgroups = pc_arena_text(arena, watch->cgroups),
		.cpus = pc_arena_text(arena, watch->cpus),
		.events = pc_arena_text(arena, watch->events),
		.missing_events = pc_arena_text(arena, watch->lack),
		.formulas = pc_formulas_from_wire(arena, watch->metrics, watch->n_metrics),
		.export_finished_ns = watch->export_finished_ns,
		.counting = watch->counting,
		.finished = watch->finished,
		.refused = watch->refused,
		.refusals = watch->refusals,
		.problem = pc_arena_text(arena, watch->problem),
	};
}

static struct pc_watch_usage decode_usage(struct pc_arena *arena, const Pcd__Usage *usage)
{
	struct pc_cpuset cpus;

	if (!usage)
		return (struct pc_watch_usage){ .cpus = "" };

	double size = *usage->cpus && pc_cpuset_parse(usage->cpus, &cpus) == 0
	                      ? pc_cpuset_count(&cpus)
	                      : 0;
	return (struct pc_watch_usage){
		.is_known = true,
		.cpus = pc_arena_text(arena, usage->cpus),
		.cpu_quota = usage->cpu_quota,
		.cpus_allocated =
			usage->cpu_quota > 0 && usage->cpu_quota < size ? usage->cpu_quota : size,
		.cpu_ns = usage->cpu_ns,
		.peak_memory_bytes = usage->peak_memory_bytes,
		.cpu_is_partial = usage->cpu_is_partial,
		.memory_is_partial = usage->memory_is_partial,
	};
}

static struct pc_watch_energy decode_energy(const Pcd__EnergyShare *energy)
{
	return energy ? (struct pc_watch_energy){ true, energy->is_partial, energy->joules }
	              : (struct pc_watch_energy){ 0 };
}

static struct pc_watch_target decode_target(struct pc_arena *arena, const Pcd__Subject *subject,
                                            const struct pc_watch *watch)
{
	return (struct pc_watch_target){
		.watch = watch,
		.state = (enum pc_watch_state)subject->state,
		.cgroup = pc_arena_text(arena, subject->cgroup),
		.job = pc_arena_text(arena, subject->job),
		.cpu = subject->cpu,
		.is_whole_job = subject->is_whole_job,
		.has_owner = subject->has_owner,
		.is_partial = subject->has_gap,
		.owner = subject->owner,
		.elapsed_ns = subject->elapsed_ns,
		.missed_ns = subject->missed_ns,
		.counts = pc_counts_from_wire(arena, subject->counts, subject->n_counts),
		.run = subject->run,
		.start_date_ns = subject->start_date_ns,
		.end_date_ns = subject->end_date_ns,
		.finished_ago_ns = subject->finished_ago_ns,
		.usage = decode_usage(arena, subject->usage),
		.energy = decode_energy(subject->energy),
		.in_delegated = subject->in_delegated,
		.late_counts =
			subject->n_recent_counts == subject->n_counts ? subject->late_counts : 0,
		.recent_ns = subject->recent_ns,
		.recent_counts = pc_counts_from_wire(arena, subject->recent_counts,
		                                     subject->n_recent_counts),
	};
}

static bool uses_late_count(const struct pc_watch_target *target, const struct pc_formula *formula)
{
	for (size_t i = 0; i < formula->n_rows; i++)
		if ((uint32_t)formula->rows[i] < 64 &&
		    (target->late_counts >> formula->rows[i] & 1))
			return true;
	return false;
}

struct pc_metric pc_watch_metric(const struct pc_watch_target *target,
                                 const struct pc_formula *formula)
{
	bool is_recent = uses_late_count(target, formula);
	struct pc_metric_inputs inputs = {
		.counts = is_recent ? target->recent_counts : target->counts,
		.elapsed_ns = (double)(is_recent ? target->recent_ns : target->elapsed_ns),
		.is_of_one_cpu = target->cpu >= 0,
	};

	return pc_metric_of(formula, &inputs);
}

static struct pc_watch_pause decode_pause(struct pc_arena *arena, const Pcd__WatchPause *wire)
{
	struct pc_watch_pause pause = { .is_on = wire, .elapsed_ns = wire ? wire->elapsed_ns : 0 };

	for (size_t i = 0; wire && i < wire->n_jobs; i++)
		PC_APPEND(arena, pause.jobs, pc_arena_text(arena, wire->jobs[i]));
	return pause;
}

static int decode_page(struct pc_arena *arena, const Pcd__WatchPage *wire,
                       struct pc_watch_page *page)
{
	page->job = pc_arena_text(arena, wire->job);
	page->sees_all = wire->sees_all;
	page->is_last = !wire->next_cursor;
	page->pause = decode_pause(arena, wire->pause);
	page->job_records = pc_arena_text(arena, wire->job_records);
	page->job_record_retention_s = wire->job_record_retention_s;
	page->own_cgroups = wire->own_cgroups;
	for (size_t i = 0; i < wire->n_monitor_gids; i++)
		PC_APPEND(arena, page->monitor_gids, wire->monitor_gids[i]);
	for (size_t i = 0; i < wire->n_watches; i++)
		PC_APPEND(arena, page->watches, decode_watch(arena, wire->watches[i]));

	PC_RESERVE(arena, page->targets, wire->n_subjects);
	for (size_t i = 0; i < wire->n_subjects && !arena->has_failed; i++) {
		const Pcd__Subject *subject = wire->subjects[i];

		if (subject->watch >= page->watches.size)
			return pc_fail(-EPROTO, "the reply from pcd makes no sense");
		PC_APPEND(arena, page->targets,
		          decode_target(arena, subject, &page->watches.items[subject->watch]));
	}
	return pc_arena_check(arena);
}

int pc_request_watches(struct pc_channel *channel, const struct pc_watch_query *query)
{
	return pc_request_watches_where(channel, query, (struct pc_watch_filter){ 0 });
}

int pc_request_watches_where(struct pc_channel *channel, const struct pc_watch_query *query,
                             struct pc_watch_filter filter)
{
	Pcd__WatchRequest watches = PCD__WATCH_REQUEST__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;

	watches.scope = (Pcd__WatchRequest__Scope)query->scope;
	watches.job = pc_wire_text(query->job);
	watches.watches = (char **)filter.watches;
	watches.n_watches = filter.n_watches;
	watches.for_export = filter.for_export;
	watches.run = filter.run;
	request.kind_case = PCD__REQUEST__KIND_WATCHES;
	request.watches = &watches;
	do {
		PC_AUTO(pc_arena_clear) struct pc_arena scratch = { 0 };
		PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;
		struct pc_watch_page page = { 0 };

		int r = pc_channel_call(channel, &request, PCD__REPLY__KIND_WATCHES, &reply, NULL);
		if (r == 0)
			r = decode_page(query->arena ? query->arena : &scratch, reply->watches,
			                &page);
		if (r != 0)
			return r;
		query->visit(&page, query->data);
		watches.cursor = reply->watches->next_cursor;
	} while (watches.cursor);
	return 0;
}
