#include "cli/analysis/findings.h"

#include "cli/analysis/hot_functions.h"
#include "cli/profile/short_name.h"

enum {
	FINDINGS_MAX = 2,
};

struct phrase share_text(double share)
{
	return phrase(share > 0 && share < 0.0995 ? "%.1f%%" : "%.0f%%", 100 * share);
}

struct phrase slowest_thread_text(const struct summary *summary)
{
	const struct imbalance *imbalance = &summary->of_threads;
	const struct pc_thread_time *thread = imbalance->thread;
	struct phrase name = thread->tid == thread->pid ? phrase("the main thread")
	                                                : phrase("thread %d", thread->tid);

	return summary->n_ranks > 1 && imbalance->rank != PC_UNKNOWN
	               ? phrase("%s of rank %d", name.text, imbalance->rank)
	               : name;
}

struct phrase slowest_rank_text(const struct summary *summary)
{
	const struct imbalance *imbalance = &summary->of_ranks;
	struct phrase name = imbalance->rank == PC_UNKNOWN
	                             ? phrase("process %d", imbalance->thread->pid)
	                             : phrase("rank %d", imbalance->rank);

	return summary->n_hosts > 1 ? phrase("%s on %.64s", name.text, imbalance->host) : name;
}

struct phrase hottest_function_text(const struct summary *summary)
{
	struct hot_functions functions = hot_functions_of(summary->result);

	PC_FOR_EACH (function, functions)
		if (summary->has_samples && function->is_work && *function->name != '[')
			return phrase(" The hottest function is %s (%s).",
			              short_name(summary->result->arena, function->name, 80),
			              share_text(function->share).text);
	return (struct phrase){ "" };
}

void finding_add(const struct summary *summary, struct pc_analysis *analysis,
                 const struct draft_finding *draft)
{
	struct pc_arena *arena = summary->result->arena;
	struct pc_finding finding = { .cause = draft->cause,
		                      .title = pc_arena_text(arena, draft->title.text),
		                      .evidence = pc_arena_text(arena, draft->evidence.text),
		                      .advice = draft->advice,
		                      .cost = fmin(draft->cost, 1) };

	/* It goes after all that cost as much. */
	PC_APPEND(arena, analysis->findings, finding);
	for (size_t i = analysis->findings.size; i > 1; i--) {
		struct pc_finding *pair = &analysis->findings.items[i - 2];

		if (pair[0].cost < pair[1].cost) {
			pair[1] = pair[0];
			pair[0] = finding;
		}
	}
}

static bool has_analysis(const struct pc_result *result)
{
	PC_FOR_EACH (report, result->reports)
		if ((*report)->analysis)
			return true;
	return result->analysis;
}

static void program_conclude(const struct pc_result *result)
{
	struct pc_analysis *analysis = result->analysis;
	struct summary summary = summary_of(result);

	figures_add(&summary, analysis);
	analysis->why_no_findings = summary_why_not_telling(&summary);
	if (analysis->why_no_findings)
		return;
	findings_add_parallel(&summary, analysis);
	findings_add_hardware(&summary, analysis);
	if (!analysis->findings.size && !summary.ranks_ended_alike)
		analysis->why_no_findings =
			"only some ranks were killed, so the ranks cannot be compared.";
}

void analysis_conclude(struct pc_result *result)
{
	bool is_job = result->usage.size;

	/* A profile alone has no times to conclude from. */
	if (!is_job && (!has_analysis(result) || !result->counts.size))
		return;

	struct pc_analysis *analysis = pc_analysis_new(result->arena);
	if (!analysis)
		return;
	if (!is_job && !pc_result_is_merge(result))
		*analysis = *result->analysis;
	analysis->figures = (struct pc_figures){ 0 };
	analysis->findings = (struct pc_findings){ 0 };
	result->analysis = analysis;

	(is_job ? job_conclude : program_conclude)(result);
	if (analysis->findings.size > FINDINGS_MAX)
		analysis->findings.size = FINDINGS_MAX;
}
