#include "cli/profile/views.h"
#include "libclient/fields.h"

int report_profiles(const struct options *options)
{
	PC_AUTO(stacks_clear) struct stacks stacks = stacks_new();
	const json_t *notes = json_object_get(stacks.summary, "notes");
	bool shows_stacks = options->format == FORMAT_FOLDED || options->format == FORMAT_SVG;
	int r = 0;

	for (char **path = options->operands; r == 0 && *path; path++)
		r = stacks_load(&stacks, *path);
	if (r == 0 && shows_stacks && options->breakdown)
		r = stacks_add_thread_frames(&stacks);
	if (r < 0)
		return r;

	if (shows_stacks) {
		stacks_sort(&stacks);
		(options->format == FORMAT_SVG ? view_flame_graph : view_folded)(&stacks);
	} else {
		r = view_functions(&stacks, options->format, options->breakdown);
	}

	/* The other formats have no room for what is missing from them. */
	if (options->format == FORMAT_TABLE || options->format == FORMAT_JSON)
		return r;
	if (integer_field(stacks.summary, "lost") || integer_field(stacks.summary, "throttled"))
		say("%s", view_heading(stacks.summary).text);
	for (size_t i = 0; i < json_array_size(notes); i++)
		say("%s", text_of(json_array_get(notes, i)));
	return r;
}
