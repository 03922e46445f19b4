/* Dividing each thread's time into work, waiting in a runtime, serial work and a team's work. */
#pragma once

#include "cli/analysis/thread_scan.h"
#include "cli/profile/stacks.h"

/* Fills result->analysis->threads, from the scans, the samples and the result's regions. */
void thread_work_divide(struct pc_result *result, struct thread_scan *scan,
                        const struct stacks *stacks);
