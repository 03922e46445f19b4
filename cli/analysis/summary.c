#include "cli/analysis/summary.h"

#include <string.h>
#include <sys/param.h>

#include "cli/analysis/parallelism.h"
#include "cli/analysis/timeline.h"
#include "libclient/results/merge_checks.h"
#include "libclient/results/region_balance.h"
#include "proto/cpuset.h"

#define FEWEST_SAMPLES 40
#define MOST_LOST 0.05 /* of the samples */

struct host {
	struct pc_cpuset allowed;
	double quota, runnable_ns;
};

const struct pc_metric *summary_metric(const struct summary *summary, const char *name)
{
	PC_FOR_EACH (metric, summary->result->metrics)
		if (strcmp(metric->formula->name, name) == 0 && metric->value.kind)
			return metric;
	return NULL;
}

static double count_in(const struct pc_result *result, const char *event)
{
	PC_FOR_EACH (count, result->counts)
		if (strcmp(count->event->name, event) == 0 &&
		    count->accuracy.status <= PC_ESTIMATED)
			return pc_amount_to_double(count->value);
	return NAN;
}

double summary_count(const struct summary *summary, const char *event)
{
	return count_in(summary->result, event);
}

static double asleep_in(const struct pc_timeline *timeline)
{
	PC_FOR_EACH (series, timeline->series) {
		double asleep_ns = 0, start_ns = 0;

		if (strcmp(series->name, SERIES_RUNNABLE) != 0)
			continue;
		for (size_t i = 0; i < series->values.size; i++) {
			struct pc_amount runnable = series->values.items[i];
			double end_ns = (double)timeline->ends_ns.items[i];

			if (runnable.kind)
				asleep_ns += (end_ns - start_ns) *
				             MAX(0, 1 - pc_amount_to_double(runnable));
			start_ns = end_ns;
		}
		return asleep_ns / start_ns;
	}
	return NAN;
}

static void add_to_host(struct host *host, const struct pc_result *report, double queued_ns)
{
	struct pc_cpuset own = { 0 };

	pc_cpuset_parse(report->analysis->allowed_cpus, &own);
	pc_cpuset_add_all(&host->allowed, &own);
	host->quota = MAX(host->quota, report->analysis->cpu_quota);
	host->runnable_ns += count_in(report, "task-clock") + queued_ns;
}

static void add_host(struct summary *summary, const struct host *host)
{
	double cpus = pc_cpuset_count(&host->allowed),
	       runnable = host->runnable_ns / summary->elapsed_ns;

	cpus = host->quota > 0 ? MIN(cpus, host->quota) : cpus;
	summary->cpus_allowed += cpus > 0 ? cpus : NAN;
	if (!summary->n_hosts++ ||
	    runnable / cpus > summary->runnable_threads / summary->cpus_for_them) {
		summary->runnable_threads = runnable;
		summary->cpus_for_them = cpus > 0 ? cpus : NAN;
	}
}

static void sum_cpu_use(struct summary *summary, struct pc_arena *scratch)
{
	struct host_list PC_LIST(struct host *) hosts = { 0 };
	struct pc_map *by_name = NULL;
	double cpu_ns = summary_count(summary, "task-clock"), kernel_ns = 0;
	double all_scanned_ns = 0, all_queued_ns = 0;

	summary->cpu_ns = cpu_ns;
	summary->asleep = 1;
	PC_FOR_EACH (item, summary->reports) {
		const struct pc_result *report = *item;
		void **host = pc_map_value(scratch, &by_name, &report->host, sizeof(report->host));
		double queued_ns = 0, asleep = asleep_in(&report->timeline);

		if (host && !*host && (*host = PC_NEW(scratch, struct host)))
			PC_APPEND(scratch, hosts, *host);
		PC_FOR_EACH (thread, report->analysis->threads) {
			all_scanned_ns += (double)thread->cpu_ns;
			queued_ns += pc_thread_queued_ns(thread);
		}
		if (host && *host)
			add_to_host(*host, report, queued_ns);
		all_queued_ns += queued_ns;
		kernel_ns += (double)report->analysis->kernel_ns;

		/* A rank that sleeps until another has finished is not what makes the run long. */
		summary->asleep = isnan(summary->asleep) || summary->asleep < asleep
		                          ? summary->asleep
		                          : asleep;
	}
	PC_FOR_EACH (host, hosts)
		add_host(summary, *host);
	summary->cpus_used =
		cpu_ns / (summary->is_of_several_runs ? pc_reports_wall_ns(summary->result->reports)
	                                              : summary->elapsed_ns);
	summary->queued = all_scanned_ns > 0 ? all_queued_ns / (cpu_ns + all_queued_ns) : NAN;
	summary->kernel = kernel_ns > cpu_ns ? 1 : kernel_ns / cpu_ns;
}

static void sum_samples(struct summary *summary)
{
	double samples = 0, lost = 0, work_ns = 0, sampled_ns = 0;

	PC_FOR_EACH (report, summary->reports) {
		const struct pc_analysis *analysis = (*report)->analysis;

		PC_FOR_EACH (call, analysis->graph.calls) {
			samples += (double)call->samples;
			sampled_ns += (double)call->weight;
		}
		PC_FOR_EACH (thread, analysis->threads)
			work_ns += (double)thread->work_ns;
		lost += (double)analysis->graph.lost;
	}
	summary->has_samples = samples >= FEWEST_SAMPLES && lost <= MOST_LOST * samples;
	summary->spare = 1 - work_ns / summary->elapsed_ns / summary->cpus_allowed;
	summary->work = summary->has_samples ? work_ns / sampled_ns : NAN;
}

/* The reports are in the order of their jobs and ranks. */
static void check_reports(struct summary *summary)
{
	struct pc_results reports = summary->result->reports;

	summary->ranks_ended_alike = true;
	for (size_t i = 0; i < reports.size; i++) {
		const struct pc_result *report = reports.items[i],
				       *before = reports.items[i ? i - 1 : 0];

		summary->ranks_ended_alike &= !report->is_lost && report->signal == before->signal;
		summary->is_of_several_runs |=
			i && ((report->rank != PC_UNKNOWN && report->rank == before->rank) ||
		              (report->job != before->job && !report->is_lost && !before->is_lost));
	}
	summary->is_of_several_runs |=
		reports.size && pc_reports_wall_ns(reports) > summary->elapsed_ns;
}

const char *summary_why_not_telling(const struct summary *summary)
{
	if (summary->is_of_several_runs)
		return "these files are from several runs. Give those of one run.";
	/* Starting the program is then most of what there is to see, and a job starts slowly. */
	if (summary->elapsed_ns < (summary->result->usage.size ? 1 : 0.1) * PC_NS_PER_S)
		return "the run was too short to judge. Let it run for a second or more.";
	return NULL;
}

struct summary summary_of(const struct pc_result *result)
{
	PC_AUTO(pc_arena_clear) struct pc_arena scratch = { 0 };
	struct summary summary = { .result = result,
		                   .elapsed_ns = (double)result->elapsed_ns,
		                   .regions = pc_region_times_of(result->arena, result) };

	if (!pc_result_is_merge(result))
		PC_APPEND(result->arena, summary.reports, (struct pc_result *)result);
	PC_FOR_EACH (report, result->reports)
		if ((*report)->analysis)
			PC_APPEND(result->arena, summary.reports, *report);
	PC_FOR_EACH (region, result->regions)
		summary.has_mpi_regions |= pc_region_is_mpi(region->path);

	check_reports(&summary);
	sum_cpu_use(&summary, &scratch);
	sum_samples(&summary);
	parallelism_sum_up(&summary, &scratch);
	result->arena->has_failed |= scratch.has_failed;
	return summary;
}
