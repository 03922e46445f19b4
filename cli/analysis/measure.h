/* Running a command with counters, samples and scans of its threads, all at once. */
#pragma once

#include "cli/options.h"
#include "libclient/results/result.h"

/*
 * Returns the command's exit status, or fails. *ret stays NULL if the command never ran. Whatever
 * becomes of the measuring, the command is left to finish.
 */
int analysis_measure(const struct options *options, struct pc_arena *arena, struct pc_result **ret);
