#include "cli/profile/report.h"

#include "cli/profile/call_graph.h"
#include "cli/profile/load.h"
#include "cli/profile/views.h"
#include "proto/error.h"

static const struct profile_view {
	const struct format *format;
	/* One of these two is set. */
	int (*print_flat)(const struct flat_profile *flat);
	int (*print_stacks)(const struct stacks *stacks);
} views[] = {
	{ &format_table, .print_flat = view_flat_table },
	{ &format_json, .print_flat = view_flat_json },
	{ &format_csv, .print_flat = view_flat_csv },
	{ &format_folded, .print_stacks = view_folded },
	{ &format_svg, .print_stacks = view_flame_graph },
};

static int print_flat(const struct profile_view *view, const struct stacks *stacks, bool per_thread)
{
	PC_AUTO(flat_profile_clear) struct flat_profile flat = { 0 };

	int r = flat_profile_compute(&flat, stacks, per_thread);
	return r < 0 ? r : view->print_flat(&flat);
}

static int print_stacks(const struct profile_view *view, struct stacks *stacks, bool per_thread)
{
	int r = per_thread ? stacks_add_thread_frames(stacks) : 0;

	if (r < 0)
		return r;
	stacks_sort(stacks);
	return view->print_stacks(stacks);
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
	result->rank = (int32_t)common.rank;
	for (size_t i = 0; i < stacks->notes.count; i++)
		PC_APPEND(&arena, result->notes, pc_arena_text(&arena, stacks_note(stacks, i)));
	call_graph_add_stacks(&arena, &result->analysis->graph, stacks);
	return output_result(&output, result);
}

int report_profiles(const struct options *options)
{
	const struct profile_view *view = views;
	PC_AUTO(stacks_clear) struct stacks stacks = { 0 };

	int r = profiles_load(options->operands, &stacks);
	if (r < 0)
		return r;
	while (view->format != options->format)
		if (++view == views + PC_LENGTH(views))
			return print_as_result(options, &stacks);
	r = view->print_flat ? print_flat(view, &stacks, options->breakdown)
	                     : print_stacks(view, &stacks, options->breakdown);
	if (r < 0 || options->format->shows_notes)
		return r;

	/* The format has no room to say what is missing from the profile. */
	if (stacks.lost || stacks.throttled)
		say("%s", view_heading(&stacks).text);
	for (size_t i = 0; i < stacks.notes.count; i++)
		say("%s", stacks_note(&stacks, i));
	return 0;
}
