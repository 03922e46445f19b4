#include "cli/profile/load.h"

#include "cli/profile/call_graph.h"
#include "cli/profile/pprof_reader.h"
#include "cli/profile/report.h"
#include "cli/result_files.h"
#include "libclient/support/file_names.h"
#include "proto/error.h"

static int add_analysis(struct stacks *stacks, const struct pc_result *result)
{
	struct pc_call_graph graph = call_graph_of_result(result);

	int r = pc_arena_check(result->arena);
	if (r == 0 && !*graph.event)
		return pc_fail(
			-EINVAL,
			"%s is not a profile; give a file from 'pcctl record' or 'pcctl analyze'",
			pc_quote(result->file).text);
	if (r == 0 && stacks->wanted_type)
		return pc_fail(-EINVAL,
		               "%s is an analysis, with one sample type; drop --sample-index",
		               pc_quote(result->file).text);
	if (r == 0)
		r = stacks_set_event(stacks, result->file, graph.event, graph.unit);
	if (r == 0)
		r = stacks_add_sample_type(stacks, graph.event);
	return r < 0 ? r : call_graph_to_stacks(&graph, stacks);
}

static int add_file(struct stacks *stacks, const char *path, bool is_alone)
{
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	int32_t lost_rank = is_alone ? -1 : result_file_lost_rank(path);
	struct pc_results results = { 0 };

	if (lost_rank >= 0)
		return stacks_add_note(
			stacks,
			phrase("rank %d left an empty file, as a rank does that is killed or "
		               "still runs",
		               lost_rank)
				.text);
	if (!file_is_json(path))
		return pprof_read(stacks, path);

	int r = result_files_load((char *[]){ (char *)path, NULL }, &arena, &results);
	for (size_t i = 0; r == 0 && i < results.size; i++)
		r = add_analysis(stacks, results.items[i]);
	return r;
}

int profiles_load(char *const *paths, struct stacks *stacks)
{
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct pc_texts files = { 0 };
	int r = 0;

	for (; r == 0 && *paths; paths++) {
		bool has_analyses = pc_names_folder(*paths) &&
		                    !result_files_are_in(*paths, PROFILE_PATTERN) &&
		                    result_files_are_in(*paths, RESULT_PATTERN);

		r = result_files_list((char *[]){ *paths, NULL },
		                      has_analyses ? RESULT_PATTERN : PROFILE_PATTERN, &arena,
		                      &files);
	}
	for (size_t i = 0; r == 0 && i < files.size; i++)
		r = add_file(stacks, files.items[i], files.size == 1);
	if (r == 0 && !stacks->event)
		return pc_fail(-EINVAL, "all of these files are empty; record again");
	return r;
}
