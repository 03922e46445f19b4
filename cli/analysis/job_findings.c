/* The figures and findings of a batch job, which has totals for each node but no samples. */
#include <inttypes.h>

#include "cli/analysis/findings.h"
#include "cli/output/human.h"
#include "libclient/results/job_usage.h"

#define LEAST_IDLE 0.5       /* of the allocated CPU time */
#define LEAST_IDLE_CPUS 0.75 /* or else asking for fewer would not help */
#define LEAST_IMBALANCE 0.15
#define LEAST_UNCOUNTED 0.05 /* of the duration, for the page to mention it */

/* How the work was shared among the nodes. A node's load is its CPU time for each of its CPUs. */
struct node_balance {
	double imbalance; /* how far the mean load is below the highest, or NAN */
	const struct pc_result *busiest, *idlest;
};

static double load_of(const struct pc_result *node)
{
	return pc_usage_of(node, PC_USAGE_CPU_TIME) / pc_usage_of(node, PC_USAGE_CPUS);
}

static struct node_balance balance_of(const struct pc_result *job)
{
	struct node_balance balance = { .imbalance = NAN };

	PC_FOR_EACH (node, job->reports) {
		if (!balance.busiest || load_of(*node) > load_of(balance.busiest))
			balance.busiest = *node;
		if (!balance.idlest || load_of(*node) < load_of(balance.idlest))
			balance.idlest = *node;
	}
	if (job->reports.size > 1 && balance.busiest)
		balance.imbalance = fmax(0, 1 - load_of(job) / load_of(balance.busiest));
	if (isnan(load_of(job)))
		balance.imbalance = NAN;
	return balance;
}

static double cpus_used_by(const struct pc_result *job)
{
	return pc_usage_of(job, PC_USAGE_EFFICIENCY) / 100 * pc_usage_of(job, PC_USAGE_CPUS);
}

static void add_figure(const struct pc_result *job, const char *name, double value,
                       const char *title, struct phrase text)
{
	PC_APPEND(job->arena, job->analysis->figures,
	          (struct pc_figure){ name, pc_real(value), title,
	                              pc_arena_text(job->arena, text.text) });
}

/* The text, with what there is to say of how far it can be trusted. */
static struct phrase with_status(const struct pc_count *count, struct phrase text)
{
	const struct pc_accuracy *accuracy = &count->accuracy;
	const char *colon = *accuracy->reason ? ": " : "";

	if (!count->value.kind)
		return phrase("not counted%s%s", colon, accuracy->reason);
	return accuracy->status == PC_EXACT
	               ? text
	               : phrase("%s (%s%s%s)", text.text, pc_status_name(accuracy->status), colon,
	                        accuracy->reason);
}

static void add_times(const struct pc_result *job)
{
	double counted_ns = (double)job->elapsed_ns;
	bool has_gap = job->counts.size && counted_ns < (1 - LEAST_UNCOUNTED) * pc_duration_ns(job);

	if (job->started_ms)
		add_figure(job, "", NAN, "Ran",
		           phrase("from %s%s%s%s", human_date(job->started_ms).text,
		                  job->ended_ms ? " to " : "", human_date(job->ended_ms).text,
		                  has_gap ? phrase(", and was counted for %s",
		                                   human_duration(counted_ns).text)
		                                    .text
		                          : ""));
}

static void add_missing_nodes(const struct pc_result *job)
{
	int64_t present = pc_result_is_merge(job) ? job->reports.size : 1;

	if (present < job->job_nodes)
		add_figure(job, "nodes_missing", (double)(job->job_nodes - present), "Nodes",
		           phrase("these values are of only %" PRId64 " of the job's %" PRId64
		                  " nodes",
		                  present, job->job_nodes));
}

static void add_cpus(const struct pc_result *job)
{
	const struct pc_count *usage = job->usage.items;
	double cpus = pc_amount_to_double(usage[PC_USAGE_CPUS].value);
	double percent = pc_amount_to_double(usage[PC_USAGE_EFFICIENCY].value);

	add_figure(job, "cpus_used", cpus_used_by(job), "CPUs used",
	           with_status(&usage[PC_USAGE_EFFICIENCY],
	                       phrase("%.2f of %g allocated, a CPU efficiency of %s",
	                              cpus * percent / 100, cpus, share_text(percent / 100).text)));
	add_figure(job, "cpus_allowed", pc_usage_of(job, PC_USAGE_CPUS), "", (struct phrase){ "" });
	add_figure(job, "", NAN, "CPU time",
	           with_status(&usage[PC_USAGE_CPU_TIME], human_usage(&usage[PC_USAGE_CPU_TIME])));
}

static void add_memory_and_energy(const struct pc_result *job)
{
	const struct pc_count *energy = &job->usage.items[PC_USAGE_ENERGY],
			      *memory = &job->usage.items[PC_USAGE_PEAK_MEMORY];
	struct pc_count most = { .event = memory->event, .value = memory->details->spread.max };
	struct phrase peak = human_usage(memory);

	if (most.value.kind)
		peak = phrase("%s, with at most %s on a node", peak.text, human_usage(&most).text);
	add_figure(job, "", NAN, "Peak memory", with_status(memory, peak));
	add_figure(job, "", NAN, "Energy",
	           with_status(energy, phrase("about %s", human_usage(energy).text)));
}

static void find_imbalance(const struct summary *summary, const struct node_balance *balance)
{
	struct draft_finding finding = { .cause = "node-imbalance", .cost = balance->imbalance };

	if (!balance->busiest || !(finding.cost >= LEAST_IMBALANCE))
		return;
	finding.title = phrase("The nodes had unequal work");
	finding.evidence =
		phrase("Each CPU worked for %s on %.64s, and for %s on %.64s.",
	               human_duration(load_of(balance->busiest)).text, balance->busiest->host,
	               human_duration(load_of(balance->idlest)).text, balance->idlest->host);
	finding.advice = "Start the same number of ranks on each node, with srun or mpirun, and "
			 "share the data evenly among them. Or ask for fewer nodes.";

	/* If even the busiest node was mostly idle, evening out the work would save little. */
	finding.cost *= fmin(1, pc_usage_of(balance->busiest, PC_USAGE_EFFICIENCY) / 100);
	if (finding.cost >= LEAST_IMBALANCE)
		finding_add(summary, summary->result->analysis, &finding);
}

/* Nodes that only wait for a busy one are that other finding's. */
static void find_idle_cpus(const struct summary *summary, const struct node_balance *balance)
{
	const struct pc_result *job = summary->result;
	const struct pc_result *busiest = isnan(balance->imbalance) ? job : balance->busiest;
	double cpus = pc_usage_of(job, PC_USAGE_CPUS), used = cpus_used_by(job);
	struct draft_finding finding = {
		.cause = "idle-cpus", .cost = 1 - pc_usage_of(busiest, PC_USAGE_EFFICIENCY) / 100
	};

	if (!(finding.cost >= LEAST_IDLE && cpus - used >= LEAST_IDLE_CPUS))
		return;
	finding.title = phrase("The allocated CPUs were idle for %s of the time",
	                       share_text(1 - used / cpus).text);
	finding.evidence = phrase("The job held %g CPU%s, and used %.2f on average.", cpus,
	                          cpus == 1 ? "" : "s", used);
	finding.advice =
		cpus > 1 ? "Ask for fewer CPUs, or start as many threads and ranks as you "
			   "have CPUs. 'pcctl analyze' shows why a program leaves CPUs idle."
			 : "Look for waits on files or the network. 'pcctl analyze' shows "
			   "when the program is asleep.";
	finding_add(summary, job->analysis, &finding);
}

static const char *why_not_telling(const struct summary *summary)
{
	const struct pc_result *job = summary->result;
	struct pc_map *hosts = NULL;

	PC_FOR_EACH (node, job->reports) {
		void **seen = pc_map_value(job->arena, &hosts, &(*node)->host, sizeof(char *));

		if (!*job->job || (seen && *seen))
			return "these records are from several jobs or runs. Give those of one "
			       "run.";
		if (seen)
			*seen = *node;
	}
	if (job->usage.items[PC_USAGE_CPU_TIME].accuracy.status == PC_NOT_COUNTED &&
	    !job->counts.size)
		return "nothing of this job was counted.";
	return summary_why_not_telling(summary);
}

void job_conclude(const struct pc_result *job)
{
	struct pc_analysis *analysis = job->analysis;
	struct node_balance balance = balance_of(job);
	struct summary summary = { .result = job,
		                   .elapsed_ns = pc_duration_ns(job),
		                   .cpu_ns = pc_usage_of(job, PC_USAGE_CPU_TIME),
		                   .work = NAN,
		                   .asleep = NAN,
		                   .kernel = NAN };

	add_times(job);
	add_missing_nodes(job);
	add_cpus(job);
	add_memory_and_energy(job);
	analysis->why_no_findings = why_not_telling(&summary);
	if (analysis->why_no_findings)
		return;

	if (balance.busiest && balance.imbalance >= 0)
		add_figure(job, "node_imbalance", balance.imbalance, "Imbalance",
		           phrase("%s between nodes (busiest: %.64s)",
		                  share_text(balance.imbalance).text, balance.busiest->host));
	/* The pipeline says nothing of the time in which less than one CPU was busy. */
	summary.asleep = 1 - cpus_used_by(job);
	find_imbalance(&summary, &balance);
	find_idle_cpus(&summary, &balance);
	findings_add_hardware(&summary, analysis);
	if (!analysis->findings.size && isnan(cpus_used_by(job)))
		analysis->why_no_findings = "the job's use of its CPUs is not known in full.";
}
