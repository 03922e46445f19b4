/* The lines at the top of an analysis. Each says what was measured, or else why nothing was. */
#include <string.h>

#include "cli/analysis/findings.h"
#include "cli/output/region_rows.h"

struct lister {
	const struct summary *summary;
	struct pc_analysis *analysis;
};

/* A figure with no title is only for scripts. */
static void add(const struct lister *lister, const char *name, double value, const char *title,
                struct phrase text)
{
	struct pc_arena *arena = lister->summary->result->arena;

	PC_APPEND(
		arena, lister->analysis->figures,
		(struct pc_figure){ name, pc_real(value), title, pc_arena_text(arena, text.text) });
}

static void add_value(const struct lister *lister, const char *name, double value)
{
	add(lister, name, value, "", (struct phrase){ "" });
}

static struct phrase joined(struct phrase list, const char *separator, struct phrase item)
{
	return phrase("%s%s%s", list.text, *list.text && *item.text ? separator : "", item.text);
}

static struct phrase share_if(double share, double least, const char *what)
{
	return share >= least ? phrase("%s %s", share_text(share).text, what)
	                      : (struct phrase){ "" };
}

static void add_cpus(const struct lister *lister)
{
	const struct summary *summary = lister->summary;
	struct phrase text =
		phrase("%.2f of %g allowed", summary->cpus_used, summary->cpus_allowed);
	struct phrase idle = share_if(summary->asleep, 0.02, "of the run asleep");

	if (isnan(summary->cpus_used / summary->cpus_allowed))
		text = phrase("unknown, since the CPU time was not counted whole");
	text = joined(text, "; ", share_if(summary->kernel, 0.02, "of that in the kernel"));
	idle = joined(idle, "; ",
	              share_if(summary->queued, 0.02, "of runnable time queued for a CPU"));
	add(lister, "cpus_used", summary->cpus_used, "CPUs used", text);
	if (*idle.text)
		add(lister, "", NAN, "Not running", idle);
	add_value(lister, "cpus_allowed", summary->cpus_allowed);
	add_value(lister, "kernel", summary->kernel);
	add_value(lister, "asleep", summary->asleep);
	add_value(lister, "queued", summary->queued);
}

static struct phrase share_of_run(const struct summary *summary, double share)
{
	return phrase("%s (%s)", share_text(share).text,
	              human_duration(share * summary->elapsed_ns).text);
}

static struct phrase why_unknown(const struct summary *summary, const char *otherwise)
{
	return phrase("%s", summary->has_samples ? otherwise : "unknown, with so few samples");
}

static struct phrase imbalance_text(double share, const char *kind, struct phrase slowest)
{
	return phrase("%s between %s%s", share_text(share).text, kind,
	              share < LEAST_NAMED_IMBALANCE ? ""
	                                            : phrase(" (slowest: %s)", slowest.text).text);
}

static void add_parallelism(const struct lister *lister)
{
	const struct summary *summary = lister->summary;
	struct phrase imbalance = { "" };

	add(lister, "serial", summary->serial, "Serial time",
	    summary->serial >= 0 ? share_of_run(summary, summary->serial)
	                         : why_unknown(summary, "no team of threads was seen"));
	add(lister, "mpi", summary->mpi, "MPI time",
	    summary->mpi >= 0 ? phrase("%s%s", share_of_run(summary, summary->mpi).text,
	                               summary->has_mpi_regions
	                                       ? ""
	                                       : " or more; --regions openmp,mpi times each call")
	                      : why_unknown(summary, "no MPI was seen"));

	if (summary->of_ranks.share >= 0)
		imbalance = imbalance_text(summary->of_ranks.share, "ranks",
		                           slowest_rank_text(summary));
	if (summary->of_threads.share >= 0)
		imbalance = joined(imbalance, "; ",
		                   imbalance_text(summary->of_threads.share, "threads",
		                                  summary->of_threads.varies
		                                          ? phrase("each in turn")
		                                          : slowest_thread_text(summary)));
	add(lister, "thread_imbalance", summary->of_threads.share, "Imbalance",
	    *imbalance.text ? imbalance
	                    : why_unknown(summary, "there are no threads or ranks to compare"));
	add_value(lister, "waiting", summary->waiting);
	add_value(lister, "rank_imbalance", summary->of_ranks.share);
}

/* Nothing if it has no value. The marks are those of the table of regions. */
static struct phrase metric_text(const struct summary *summary, const char *name, const char *what)
{
	const struct pc_metric *metric = summary_metric(summary, name);

	if (!metric)
		return (struct phrase){ "" };

	double value = pc_amount_to_double(metric->value);
	return phrase("%s%s %s", status_mark(metric->accuracy.status),
	              strcmp(metric->formula->unit, "%") == 0
	                      ? phrase("%.0f%%", value).text
	                      : phrase(value < 1e3 ? "%.3g" : "%.0f", value).text,
	              what);
}

struct part {
	const char *metric, *what;
};

/* The parts end with an empty one. */
static void add_metrics(const struct lister *lister, const char *title, const struct part *parts,
                        const char *remark)
{
	struct phrase text = { "" };

	for (; parts->metric; parts++)
		text = joined(text, ", ", metric_text(lister->summary, parts->metric, parts->what));
	add(lister, "", NAN, title,
	    *text.text ? phrase("%s%s", text.text, remark) : phrase("not counted"));
}

static void add_hardware(const struct lister *lister)
{
	static const struct part topdown[] = {
		{ "retiring", "retiring" },       { "bad-speculation", "bad speculation" },
		{ "frontend-bound", "front end" }, { "backend-bound", "back end" }, { 0 },
	}, level2[] = {
		{ "memory-bound", "memory-bound" },       { "core-bound", "core-bound" },
		{ "branch-mispredicts", "mispredicted" }, { "smt-contention", "lost to SMT" }, { 0 },
	}, cycles[] = {
		{ "ipc", "instructions a cycle" }, { "ghz", "GHz" }, { "branch-miss-rate", "of branches missed" }, { 0 },
	}, flops[] = {
		{ "wall-gflops", "GFLOP/s" }, { "vectorization", "vectorized" }, { 0 },
	}, memory[] = {
		{ "memory-bandwidth", "GB/s" }, { "arithmetic-intensity", "FLOP/B" }, { 0 },
	};
	const struct summary *summary = lister->summary;
	const struct pc_metric *bandwidth = summary_metric(summary, "memory-bandwidth");

	add_metrics(lister, "Top-down", topdown, "");
	if (summary_metric(summary, "memory-bound") ||
	    summary_metric(summary, "branch-mispredicts"))
		add_metrics(lister, "Of all slots", level2, "");
	if (summary_metric(summary, "ipc"))
		add_metrics(lister, "Cycles", cycles, "");
	add_metrics(lister, "FLOPs", flops, "");
	add_metrics(lister, "Bandwidth", memory,
	            bandwidth && *bandwidth->sockets ? ", for whole sockets"
	                                             : ", from the cores' reads alone");
}

void figures_add(const struct summary *summary, struct pc_analysis *analysis)
{
	struct lister lister = { summary, analysis };

	add_cpus(&lister);
	add_parallelism(&lister);
	add_hardware(&lister);
	add_value(&lister, "ranks", (double)summary->n_ranks);
	add_value(&lister, "team_size", (double)summary->team_size);
}
