/*
 * One result from the reports of many ranks.
 *
 * An input that is itself a merge is first taken apart into its reports. All reports are then
 * sorted by what they say of themselves, and added up in that order. So neither the order of the
 * inputs nor their grouping can change a digit.
 */
#pragma once

#include "libclient/results/result.h"

/* The inputs, of which there is at least one, share an arena and become part of the merge. */
int pc_results_merge(struct pc_results inputs, struct pc_result **ret);
