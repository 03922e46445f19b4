#include "cli/profile/report.h"

#include "cli/profile/pprof_reader.h"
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

int report_profiles(const struct options *options)
{
	const struct profile_view *view = views;
	PC_AUTO(stacks_clear) struct stacks stacks = { 0 };
	int r = 0;

	while (view->format != options->format)
		if (++view == views + PC_LENGTH(views))
			return pc_fail(-EINVAL,
			               "a profile cannot be shown with --%s; leave that out",
			               options->format->name);
	for (char **path = options->operands; r == 0 && *path; path++)
		r = pprof_read(&stacks, *path);
	if (r == 0)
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
