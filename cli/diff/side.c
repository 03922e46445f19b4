#include "cli/diff/side.h"

#include <sys/param.h>

#include "cli/profile/call_graph.h"
#include "cli/profile/pprof_reader.h"
#include "cli/profile/report.h"
#include "cli/result_files.h"
#include "libclient/results/merge.h"

static int load_profile(struct side *side, char *path, struct pc_arena *arena)
{
	PC_AUTO(stacks_clear) struct stacks stacks = { 0 };

	int r = pprof_read(&stacks, path);
	if (r != 0)
		return r;
	call_graph_add_stacks(arena, &side->graph, &stacks);
	side->was_throttled = stacks.throttled != 0;
	return pc_arena_check(arena);
}

static int load_result(struct side *side, char *path, struct pc_arena *arena)
{
	struct pc_results inputs;

	int r = result_files_load((char *[]){ path, NULL }, arena, &inputs);
	if (r != 0)
		return r;
	side->result = inputs.items[0];
	if (inputs.size > 1 && (r = pc_results_merge(inputs, &side->result)) != 0)
		return r;

	/* A copy keeps its regions as they were measured, even when they are summed by name. */
	side->reports = side->result->reports;
	if (!side->reports.size)
		PC_APPEND(arena, side->reports,
		          pc_arena_copy(arena, side->result, sizeof(*side->result)));
	side->graph = call_graph_of_result(side->result);
	if ((r = pc_arena_check(arena)) != 0)
		return r;

	side->runs = INT64_MAX;
	PC_FOR_EACH (report, side->reports)
		side->runs = MIN(side->runs, MAX((*report)->runs, 1));
	return 0;
}

int side_load(struct side *side, const char *letter, char *path, struct pc_arena *arena)
{
	*side = (struct side){ letter, pc_arena_text(arena, path), .runs = 1 };

	int r = file_is_profile(path) ? load_profile(side, path, arena)
	                              : load_result(side, path, arena);
	side->graph.event = pc_arena_text(arena, side->graph.event ? side->graph.event : "");
	return r;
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

const char *side_command(const struct side *side)
{
	const struct pc_result *report = side->reports.size ? side->reports.items[0] : NULL;
	const char *line = NULL;

	if (!report)
		return "";
	PC_FOR_EACH (word, report->command)
		line = line ? pc_arena_format(report->arena, "%s %s", line, *word) : *word;
	return line ? line : report->program;
}
