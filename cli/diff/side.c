#include "cli/diff/side.h"

#include <sys/param.h>

#include "cli/profile/call_graph.h"
#include "cli/profile/load.h"
#include "cli/profile/report.h"
#include "cli/result_files.h"
#include "libclient/results/merge.h"
#include "libclient/results/region_regroup.h"

static int load_profile(struct side *side, char *const *paths, const char *sample_type,
                        struct pc_arena *arena)
{
	PC_AUTO(stacks_clear) struct stacks stacks = { .wanted_type = sample_type };

	int r = profiles_load(paths, &stacks);
	if (r != 0)
		return r;
	call_graph_add_stacks(arena, &side->graph, &stacks);
	side->was_throttled = stacks.throttled != 0;
	side->host = pc_arena_text(arena, stacks_common_origin(&stacks).host);
	side->n_reports = stacks.origins.count;
	for (size_t i = 0; i < stacks.notes.count; i++)
		PC_APPEND(arena, side->warnings, pc_arena_text(arena, stacks_note(&stacks, i)));
	return 0;
}

/* A copy keeps its regions, with their deviations, when the input's are summed by name. */
static void keep_reports(struct side *side, const struct pc_result *input)
{
	struct pc_arena *arena = input->arena;

	if (!pc_result_is_merge(input))
		PC_APPEND(arena, side->reports, pc_arena_copy(arena, input, sizeof(*input)));
	PC_FOR_EACH (report, input->reports)
		PC_APPEND(arena, side->reports, *report);
}

/* The command line, or else the program's name. */
static const char *command_of(const struct pc_result *result)
{
	const char *line = NULL;

	PC_FOR_EACH (word, result->command)
		line = line ? pc_arena_format(result->arena, "%s %s", line, *word) : *word;
	return line ? line : result->program;
}

static void describe_result(struct side *side)
{
	side->host = side->result->host;
	side->label = side->result->label;
	side->command = command_of(side->result);
	side->warnings = side->result->warnings;
	side->graph = call_graph_of_result(side->result);
	PC_FOR_EACH (report, side->reports) {
		int64_t runs = MAX((*report)->runs, 1);

		if (!(*report)->is_lost)
			side->runs = side->n_reports++ ? MIN(side->runs, runs) : runs;
	}
}

static int load_result(struct side *side, char *const *paths, bool is_flat, struct pc_arena *arena)
{
	struct pc_results inputs;

	int r = result_files_read(paths, is_flat, arena, &inputs);
	if (r == 0)
		r = result_files_sum_intervals(arena, &inputs);
	if (r != 0)
		return r;

	PC_FOR_EACH (input, inputs) {
		keep_reports(side, *input);
		if (is_flat)
			pc_regions_flatten(*input);
	}
	side->result = inputs.items[0];
	r = inputs.size > 1 ? pc_results_merge(inputs, &side->result) : pc_arena_check(arena);
	if (r == 0)
		describe_result(side);
	return r;
}

int side_load(struct side *side, const char *letter, char *path, const struct options *options,
              struct pc_arena *arena)
{
	char *const paths[] = { path, NULL };

	*side = (struct side){ letter, pc_arena_text(arena, path), "", "", "", .runs = 1 };

	int r = file_is_profile(path) ? load_profile(side, paths, options->sample_type, arena)
	                              : load_result(side, paths, options->flat, arena);
	side->graph.event = pc_arena_text(arena, side->graph.event ? side->graph.event : "");
	return r < 0 ? r : pc_arena_check(arena);
}

const struct pc_result *side_failed_report(const struct side *side)
{
	const struct pc_result *failed = NULL;

	PC_FOR_EACH (report, side->reports) {
		if ((*report)->signal)
			return *report;
		if (!failed && (*report)->exit_status > 0)
			failed = *report;
	}
	return failed;
}
