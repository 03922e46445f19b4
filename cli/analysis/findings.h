/* What an analysis says of a program. docs/analyze.md lists the rules for users. */
#pragma once

#include "cli/analysis/summary.h"
#include "proto/text.h"

/*
 * Works out the figures and the findings of result->analysis. A merge gets an analysis if its
 * reports have one, and so does a batch job. Any other result is left as it is.
 */
void analysis_conclude(struct pc_result *result);

/* The rest is for the files of this folder. */

void figures_add(const struct summary *summary, struct pc_analysis *analysis);

/* Fills the empty analysis of a result that has a job's usage. */
void job_conclude(const struct pc_result *job);

/* Each adds the findings for which it has evidence, in any order. */
void findings_add_parallel(const struct summary *summary, struct pc_analysis *analysis);
void findings_add_hardware(const struct summary *summary, struct pc_analysis *analysis);

/* A finding while it is being worded. */
struct draft_finding {
	const char *cause, *advice;
	double cost;
	struct phrase title, evidence;
};

void finding_add(const struct summary *summary, struct pc_analysis *analysis,
                 const struct draft_finding *draft);

/* "12%", or "0.4%" for a small share. */
struct phrase share_text(double share);

/* "thread 4711 of rank 3", or "rank 3 on node7". */
struct phrase slowest_thread_text(const struct summary *summary);
struct phrase slowest_rank_text(const struct summary *summary);

/* A sentence that names the function with most of the program's own work, or nothing. */
struct phrase hottest_function_text(const struct summary *summary);
