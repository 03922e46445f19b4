/* Between the stacks of a profile and the call graph that a result keeps of them. */
#pragma once

#include "cli/profile/stacks.h"
#include "libclient/results/result.h"

/* Adds the stacks of all threads to the graph, and their hottest lines. */
void call_graph_add_stacks(struct pc_arena *arena, struct pc_call_graph *graph,
                           const struct stacks *stacks);

/* The sum of the graphs of a merge's reports, or a single result's own. It may have no calls. */
struct pc_call_graph call_graph_of_result(const struct pc_result *result);

/* Of the samples, those whose stacks were cut short. */
uint64_t call_graph_cut_samples(struct pc_arena *arena, const struct pc_call_graph *graph);

/* Adds a graph to the stacks, as those of one thread with no name. Its frames have no lines. */
int call_graph_to_stacks(const struct pc_call_graph *graph, struct stacks *stacks);

#define NO_SYMBOL "[code with no symbol]"

/* A profile names such code "FILE+0xOFFSET" or "[FILE]". Offsets differ from build to build. */
const char *call_function_name(const struct pc_call *call);
