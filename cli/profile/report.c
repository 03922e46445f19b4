#include "cli/profile/report.h"

#include <string.h>

#include "cli/profile/call_graph.h"
#include "cli/profile/flat_hints.h"
#include "cli/profile/flat_lines.h"
#include "cli/profile/load.h"
#include "cli/profile/stack_filters.h"
#include "cli/profile/views.h"
#include "cli/verbs.h"
#include "proto/error.h"

static bool sorts_by(const struct options *options, const char *key)
{
	return options->sort && strcasestr(options->sort, key);
}

/* --sort takes perf's keys, of which the finest counts. */
static enum grouping grouping_of(const struct options *options)
{
	if (options->lines || options->libraries)
		return options->lines ? BY_LINE : BY_LIBRARY;
	if (sorts_by(options, "srcline"))
		return BY_LINE;
	return sorts_by(options, "dso") && !sorts_by(options, "sym") ? BY_LIBRARY : BY_FUNCTION;
}

static int print_flat(const struct options *options, struct stacks *stacks)
{
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	PC_AUTO(flat_profile_clear)
	struct flat_profile flat = { .stacks = stacks,
		                     .grouping = grouping_of(options),
		                     .per_thread = options->breakdown };
	bool is_table = options->format == &format_table;

	if (flat.grouping == BY_LINE && stacks->has_analysis)
		return pc_fail(-EINVAL, "an analysis keeps only its hottest lines; see them with "
		                        "--html, or take a profile with 'pcctl record'");

	int r = flat_profile_compute(&flat);
	if (r == 0 && flat.grouping == BY_LINE)
		r = flat_lines_quote(&flat, stacks, !is_table || options->full, &arena);
	if (r == 0 && flat.grouping == BY_FUNCTION && is_table)
		r = flat_hints_add(&flat, stacks);
	if (r != 0)
		return r;
	if (is_table)
		return view_flat_table(&flat, options->full);
	return options->format == &format_json ? view_flat_json(&flat) : view_flat_csv(&flat);
}

static int print_stacks(const struct options *options, struct stacks *stacks)
{
	int r = options->breakdown ? stacks_add_thread_frames(stacks) : 0;

	if (r < 0)
		return r;
	stacks_sort(stacks);
	return options->format == &format_svg ? view_flame_graph(stacks) : view_folded(stacks);
}

/* A result that holds nothing but the call graph. */
static int print_as_result(const struct options *options, const struct stacks *stacks)
{
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct output output = options_output(options, stdout);
	struct profile_origin common = stacks_common_origin(stacks);
	struct pc_result *result = pc_result_new(&arena);

	if (!result || !(result->analysis = pc_analysis_new(&arena)))
		return pc_fail_no_memory();
	result->file = pc_arena_text(&arena, options->operands[0]);
	result->host = pc_arena_text(&arena, common.host);
	result->job = pc_arena_text(&arena, common.job);
	result->started_ms = stacks->started_ns / 1000000;
	result->rank = (int32_t)common.rank;
	for (size_t i = 0; i < stacks->notes.count; i++)
		PC_APPEND(&arena, result->notes, pc_arena_text(&arena, stacks_note(stacks, i)));
	call_graph_add_stacks(&arena, &result->analysis->graph, stacks);
	return output_result(&output, result);
}

int report_profiles(const struct options *options)
{
	PC_AUTO(stacks_clear) struct stacks stacks = { .wanted_type = options->sample_type };
	bool is_page = options->format == &format_html, is_flat = options->format->write_listing;

	if (options->lines && options->libraries)
		return usage_error("give only one of --lines and --libraries");
	if (!is_flat && (options->libraries || (options->lines && !is_page)))
		return usage_error("--%s shows functions; drop --%s, or use --json or --csv",
		                   options->format->name, options->lines ? "lines" : "libraries");

	int r = profiles_load(options->operands, &stacks);
	if (r == 0 && options->filter)
		r = stacks_keep_matching(&stacks, options->filter);
	if (r < 0)
		return r;
	if (options->drops_inlined)
		stacks_drop_inlined(&stacks);
	if (is_page)
		return print_as_result(options, &stacks);
	r = is_flat ? print_flat(options, &stacks) : print_stacks(options, &stacks);
	if (r < 0 || options->format->shows_notes)
		return r;

	/* The format has no room to say what is missing from the profile. */
	if (stacks.lost || stacks.throttled || (stacks.cut && is_flat))
		say("%s", view_heading(&stacks).text);
	for (size_t i = 0; i < stacks.notes.count; i++)
		say("%s", stacks_note(&stacks, i));
	return 0;
}
