/* The format for people: a heading, a table of counts, a table of regions, and notes. */
#include "cli/analysis/page.h"
#include "cli/output/count_table.h"
#include "cli/output/heading.h"
#include "cli/output/job_table.h"
#include "cli/output/output.h"
#include "cli/output/region_table.h"

enum {
	FIGURE_LINES = 3,
};

static void write_result(const struct output *output, const struct pc_result *result)
{
	PC_AUTO(pc_arena_clear) struct pc_arena scratch = { 0 };
	struct footnotes footnotes = { .arena = &scratch };
	struct pc_texts notes = { 0 };
	FILE *stream = output->stream;
	/* The lines of its intervals are above, and have had their heading. */
	bool ends_series = output->is_series && !result->time_ns;
	struct phrase failure = heading_failure(result);

	/* Of intervals in full, only the first has its notes. */
	if (!output->n_written || !result->time_ns)
		PC_FOR_EACH (note, result->notes)
			PC_APPEND(&scratch, notes, *note);
	regions_add_remarks(result, &scratch, &notes);

	if (!ends_series) {
		fputs(output->n_written ? "\n" : "", stream);
		heading_print(stream, result);
	} else if (*failure.text) {
		PC_APPEND(&scratch, notes, failure.text);
	}
	if (result->usage.size) {
		analysis_print_figures(stream, result->analysis, FIGURE_LINES);
		job_print_nodes(output, result);
	}
	fputs(result->counts.size ? "\n" : "", stream);
	counts_print_table(output, result, &footnotes);
	fputs(result->regions.size ? "\n" : "", stream);
	regions_print_table(output, result, &footnotes);

	if (footnotes.reasons.size || notes.size)
		fputc('\n', stream);
	footnotes_print(stream, &footnotes);
	PC_FOR_EACH (note, notes)
		put_line(*note, stream);
	if (result->usage.size)
		analysis_print_findings(stream, result->analysis);
	if (scratch.has_failed)
		output_lacks_memory();
}

static void write_listing(const struct output *output, const struct listing *listing)
{
	(void)output;
	listing->print_table(listing->data);
}

const struct format format_table = { "table", "", write_result, write_listing, true };
