/* The ways in which "pcctl report" shows profiles, on stdout. */
#pragma once

#include "cli/options.h"
#include "cli/profile/stacks.h"

/* Functions with their self and total shares, as a table, JSON or CSV. */
int view_functions(const struct stacks *stacks, enum format format, bool per_thread);

/* These two need sorted stacks. */
void view_folded(const struct stacks *stacks);
void view_flame_graph(const struct stacks *stacks);

/* Such as "1,204 samples of cpu-clock, 1.204 s; 0 lost, throttled 0 times". */
struct phrase view_heading(const json_t *summary);

int report_profiles(const struct options *options);
