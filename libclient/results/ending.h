/* How a command ended, in words. */
#pragma once

#include "libclient/results/result.h"
#include "proto/text.h"

/* "SIGSEGV", or "signal 40" for one that has no name. */
struct phrase pc_signal_name(int32_t signal);

/* "died of SIGSEGV (Segmentation fault)" or "exited with status 3". Empty unless it failed. */
struct phrase pc_failure_of(int32_t exit_status, int32_t signal, bool dumped_core);

/* "rank 3", or the file of a report that has no rank. */
struct phrase pc_report_title(const struct pc_result *report);

/* Adds a sentence for each way in which some of the reports' commands failed. */
void pc_reports_warn_of_failures(struct pc_arena *arena, struct pc_results reports,
                                 struct pc_texts *warnings);
