/* The tables of the hottest functions and source lines. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "cli/analysis/hot_functions.h"
#include "cli/html/sections.h"
#include "cli/profile/call_graph.h"
#include "cli/profile/short_name.h"
#include "cli/profile/sources.h"

enum {
	LINES_MAX = 15, /* of those with samples of their own, and again of those that call */
	FUNCTION_WIDTH = 100,
	FUNCTION_WIDTH_BESIDE_SOURCE = 48,
	TITLE_MAX = 1000,
};

#define LEAST_SELF 0.005
#define LEAST_TOTAL 0.05 /* of a line that is shown for what it calls */

void html_hottest_functions(struct page *page, size_t count)
{
	struct hot_functions functions = hot_functions_of(page->result);
	struct name_labels labels = { .arena = page->arena };

	if (!functions.size)
		return;
	html(page, "<div class=\"scroll hottest\" tabindex=\"0\"><table class=\"numbers\">\n"
	           "<thead><tr><th>Hottest functions</th><th class=\"text\">File</th><th>Self</th>"
	           "</tr></thead>\n<tbody>\n");
	for (size_t i = 0; i < count && i < functions.size; i++) {
		const struct hot_function *function = &functions.items[i];

		html(page,
		     "<tr><th scope=\"row\" title=\"%s\"><bdi>%s</bdi></th>"
		     "<td class=\"text\"><bdi>%s</bdi></td><td>%s",
		     cut_text(page, function->name, TITLE_MAX),
		     function_label(&labels, function->name, function->is_inlined, FUNCTION_WIDTH),
		     basename(function->file), percentage(function->share).text);
		html_bar(page, function->share);
		html(page, "</td></tr>\n");
	}
	html(page, "</tbody></table></div>\n");
}

static int by_self_then_total(const void *left, const void *right)
{
	const struct pc_line *a = left, *b = right;

	if (a->self != b->self)
		return a->self < b->self ? 1 : -1;
	return a->total != b->total ? (a->total < b->total) - (a->total > b->total)
	                            : (a->number > b->number) - (a->number < b->number);
}

static void write_line(struct page *page, const struct pc_line *line, double weight,
                       struct sources *sources, struct name_labels *labels)
{
	struct source_line source = sources_line(sources, line->source, line->number);

	html(page,
	     "<tr><th scope=\"row\" title=\"%s\"><bdi>%s:%s</bdi></th>"
	     "<td class=\"text\" title=\"%s\"><bdi>%s</bdi></td><td class=\"text "
	     "source\"><bdi>%s</bdi>",
	     cut_text(page, line->source, TITLE_MAX),
	     cut_text(page, basename(line->source), NAME_MAX),
	     phrase("%" PRId64, line->number).text, cut_text(page, line->function, TITLE_MAX),
	     name_label(labels, line->function, FUNCTION_WIDTH_BESIDE_SOURCE), source.text);
	if (source.status != SOURCE_FOUND)
		html(page, " <span class=\"status estimated\">%s</span>",
		     source_status_name(source.status));
	html(page, "</td><td>%s</td><td>%s", percentage((double)line->total / weight).text,
	     percentage((double)line->self / weight).text);
	html_bar(page, (double)line->self / weight);
	html(page, "</td></tr>\n");
}

static void write_notes(struct page *page, const struct sources *sources, double share_with_lines)
{
	struct pc_texts notes = sources_notes(sources);

	if (share_with_lines < 0.9)
		html(page,
		     "<p class=\"note\">%s is in code with no source lines, or in lines that each "
		     "have very little.</p>\n",
		     percentage(1 - share_with_lines).text);
	PC_FOR_EACH (note, notes)
		html(page, "<p class=\"note\">Note: <bdi>%s</bdi></p>\n", *note);
}

const char *html_source_lines(struct page *page)
{
	struct pc_call_graph graph = call_graph_of_result(page->result);
	struct pc_line *lines = graph.lines.size ? pc_arena_copy(page->arena, graph.lines.items,
	                                                         graph.lines.size * sizeof(*lines))
	                                         : NULL;
	struct sources sources = { .arena = page->arena,
		                   .profile_ns = MIN(page_started_ms(page), INT64_MAX / 1000000) *
		                                 1000000,
		                   .skips_private = !page->quotes_private_sources };
	struct name_labels labels = { .arena = page->arena };
	size_t n_hot = 0, n_calling = 0;
	double weight = 0, in_lines = 0;

	PC_FOR_EACH (call, graph.calls)
		weight += (double)call->weight;
	if (weight <= 0)
		return "";
	if (!lines)
		return "To see the hottest lines, build the program with <code>-g</code>.";

	qsort(lines, graph.lines.size, sizeof(*lines), by_self_then_total);
	html(page,
	     "<div class=\"scroll\" tabindex=\"0\"><table class=\"numbers\">\n"
	     "<thead><tr><th>Line</th><th class=\"text\">Function</th>"
	     "<th class=\"text\">Source</th><th>Total</th><th>Self</th></tr></thead>\n<tbody>\n");
	for (const struct pc_line *line = lines; line < lines + graph.lines.size; line++) {
		in_lines += (double)line->self;
		if (((line == lines || (double)line->self >= LEAST_SELF * weight) &&
		     n_hot++ < LINES_MAX) ||
		    ((double)line->total >= LEAST_TOTAL * weight && n_calling++ < LINES_MAX))
			write_line(page, line, weight, &sources, &labels);
	}
	html(page, "</tbody></table></div>\n");
	write_notes(page, &sources, in_lines / weight);
	return NULL;
}
