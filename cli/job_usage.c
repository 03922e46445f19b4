#include "cli/job_usage.h"

#include <math.h>
#include <sys/param.h>

#include "libclient/results/job_usage.h"
#include "proto/cpuset.h"

#define ENERGY_METHOD "the node's energy, shared out by CPU time"
#define WENT_EARLY "pcd could not take a last reading before the cgroup went"

struct span {
	uint64_t start_ns, end_ns; /* dates */
	bool lacks_start;
};

static struct span span_of(const struct pc_result *job, struct job_targets cgroups,
                           uint64_t until_ns)
{
	uint64_t now = pc_date_ns(), run = cgroups.items[0]->run;
	struct span span = { .start_ns = UINT64_MAX };

	PC_FOR_EACH (item, cgroups) {
		const struct pc_watch_target *cgroup = *item;

		span.start_ns =
			MIN(span.start_ns, cgroup->start_date_ns ? cgroup->start_date_ns
		                                                 : now - cgroup->elapsed_ns);
		span.end_ns = MAX(span.end_ns, cgroup->end_date_ns ? cgroup->end_date_ns : now);
	}

	/* The kernel's CPU time includes what the watch missed, so the span must too. */
	if (job->missed_ns && run)
		span.start_ns = MIN(span.start_ns, run);
	span.lacks_start = job->missed_ns && !run;
	if (until_ns)
		span.end_ns = MIN(span.end_ns, until_ns);
	span.end_ns = MAX(span.end_ns, span.start_ns);
	return span;
}

/* Cgroups may share their CPUs. It is 0 if that is not known of each. */
static double cpus_of(struct job_targets cgroups)
{
	struct pc_cpuset all = { 0 }, own;
	bool has_all_lists = true;
	double sum = 0;

	PC_FOR_EACH (cgroup, cgroups) {
		const struct pc_watch_usage *usage = &(*cgroup)->usage;

		if (!usage->is_known || usage->cpus_allocated <= 0)
			return 0;
		sum += usage->cpus_allocated;
		has_all_lists &= *usage->cpus && pc_cpuset_parse(usage->cpus, &own) == 0;
		if (has_all_lists)
			pc_cpuset_add_all(&all, &own);
	}
	return has_all_lists ? fmin(sum, pc_cpuset_count(&all)) : sum;
}

static void set_reading(struct pc_counts usage, enum pc_usage_kind kind, uint64_t value,
                        bool is_partial)
{
	pc_usage_set(usage, kind, pc_whole((int64_t)(value & INT64_MAX)),
	             is_partial ? PC_PARTIAL : PC_EXACT, is_partial ? WENT_EARLY : "");
}

static void set_energy(struct pc_counts usage, const struct pc_watch_energy *energy,
                       bool is_for_monitor)
{
	if (!energy->is_known)
		pc_usage_set(usage, PC_USAGE_ENERGY, PC_NO_AMOUNT, PC_NOT_COUNTED,
		             is_for_monitor ? "no watch on CPUs counts energy"
		                            : "no watch counts it, or it is for root and monitors");
	else if (energy->is_partial)
		pc_usage_set(usage, PC_USAGE_ENERGY, pc_real(energy->joules), PC_PARTIAL,
		             "an estimate from " ENERGY_METHOD ", for only a part of the job");
	else
		pc_usage_set(usage, PC_USAGE_ENERGY, pc_real(energy->joules), PC_ESTIMATED,
		             ENERGY_METHOD);
}

static struct pc_counts usage_of(struct pc_arena *arena, const struct pc_watch_target *cgroup,
                                 bool is_for_monitor)
{
	const struct pc_watch_usage *own = &cgroup->usage;
	struct pc_counts usage = pc_usage_new(arena, "pcd has no reading of it");

	set_energy(usage, &cgroup->energy, is_for_monitor);
	if (!own->is_known)
		return usage;
	set_reading(usage, PC_USAGE_CPU_TIME, own->cpu_ns, own->cpu_is_partial);
	if (own->peak_memory_bytes)
		set_reading(usage, PC_USAGE_PEAK_MEMORY, own->peak_memory_bytes,
		            own->memory_is_partial);
	else
		pc_usage_set(usage, PC_USAGE_PEAK_MEMORY, PC_NO_AMOUNT, PC_NOT_COUNTED,
		             "pcd read no memory.peak, which needs the memory controller of cgroup "
		             "v2 and Linux 5.19");
	return usage;
}

static void set_allocation(struct pc_counts usage, double cpus, struct span span)
{
	double held_ns = round(cpus * (double)(span.end_ns - span.start_ns));

	if (cpus > 0 && held_ns < 0x1p63) {
		pc_usage_set(usage, PC_USAGE_CPUS,
		             cpus == floor(cpus) ? pc_whole((int64_t)cpus) : pc_real(cpus),
		             PC_EXACT, "");
		pc_usage_set(usage, PC_USAGE_ALLOCATED_TIME, pc_whole((int64_t)held_ns),
		             span.lacks_start ? PC_PARTIAL : PC_EXACT,
		             span.lacks_start ? "the job began before the watch reached it" : "");
	}
	pc_usage_set_efficiency(usage);
}

void job_set_times_and_usage(struct pc_result *job, struct job_targets cgroups, uint64_t until_ns,
                             bool is_for_monitor)
{
	struct pc_arena *arena = job->arena;
	struct span span = span_of(job, cgroups, until_ns);
	struct pc_shares parts = { 0 };
	bool are_all_gone = true;

	PC_FOR_EACH (cgroup, cgroups) {
		struct pc_share *part = PC_NEW(arena, struct pc_share);

		if (!part)
			return;
		part->counts = usage_of(arena, *cgroup, is_for_monitor);
		PC_APPEND(arena, parts, part);
		are_all_gone &= (*cgroup)->state == PC_WATCH_FINISHED;
	}
	job->has_ended = are_all_gone || until_ns;
	job->started_ms = (int64_t)(span.start_ns / PC_NS_PER_MS);
	job->ended_ms = job->has_ended ? (int64_t)(span.end_ns / PC_NS_PER_MS) : 0;
	job->elapsed_ns = (int64_t)(cgroups.size == 1 ? cgroups.items[0]->elapsed_ns
	                                              : span.end_ns - span.start_ns);
	job->usage = pc_usage_sum(arena, parts);
	set_allocation(job->usage, cpus_of(cgroups), span);
}
