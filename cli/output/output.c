#include "cli/output/output.h"

#include <stdarg.h>

#include "cli/analysis/findings.h"
#include "cli/analysis/page.h"
#include "cli/output/region_rows.h"
#include "libclient/results/region_balance.h"
#include "libclient/results/region_regroup.h"
#include "proto/error.h"
#include "proto/text.h"

const struct format format_folded = { .name = "folded",
	                              .help = "print a profile's stacks, for flame-graph tools" };
const struct format format_svg = { .name = "svg", .help = "draw a profile as a flame graph" };

const struct format *const formats[] = { &format_json, &format_csv,  &format_folded,
	                                 &format_svg,  &format_html, NULL };

/* Scripts get every call path as it was recorded, and people get each team in one piece. */
static struct pc_result view_of(const struct output *output, const struct pc_result *result)
{
	struct pc_result view = *result;
	bool is_for_people = output->format == &format_table || output->format == &format_html;

	if (is_for_people)
		pc_regions_set_balance(&view);
	if (is_for_people && !output->regions.is_full)
		pc_regions_join_teams(&view, true);
	analysis_conclude(&view);
	if (output->regions.is_flat)
		pc_regions_flatten(&view);
	return view;
}

/* Any option for the table of regions asks for that table. */
static bool wants_page(const struct output *output, const struct pc_result *result)
{
	const struct region_view *view = &output->regions;

	return output->format == &format_table && result->analysis && !result->usage.size &&
	       result->analysis->figures.size && !output->per_thread && !view->is_flat &&
	       !view->is_full && !view->sort && !view->filter && !view->fold_percent.kind;
}

int output_result(struct output *output, const struct pc_result *recorded)
{
	const struct pc_result view = view_of(output, recorded), *result = &view;

	int r = pc_arena_check(result->arena);
	if (r < 0)
		return r;
	/* A note may be the only sign of what is left out, but must not get between rows of CSV. */
	if (!output->format->shows_notes && output->stream != stderr &&
	    !(output->is_series && output->n_written))
		PC_FOR_EACH (note, result->notes)
			say("%s", *note);
	if (wants_page(output, result))
		analysis_print_page(output->stream, result);
	else
		output->format->write_result(output, result);
	output->n_written++;
	r = output_finish(output->stream);
	return r < 0 ? r : region_rows_check_sort(result, output->regions.sort);
}

int output_listing(const struct format *format, const struct listing *listing)
{
	int r = pc_arena_check(listing->arena);

	if (r < 0)
		return r;
	format->write_listing(&(struct output){ .stream = stdout, .format = format }, listing);
	return output_finish(stdout);
}

void say(const char *format, ...)
{
	char text[2 * PC_MESSAGE_SIZE], safe[4 * sizeof(text)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);

	/* It takes no memory, since it may have to say that there is none. */
	pc_text_escape(text, PC_ESCAPE_CONTROLS, safe, sizeof(safe));
	fprintf(stderr, "pcctl: %s\n", safe);
	fflush(stderr);
}
