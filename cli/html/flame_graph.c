/* The hottest functions, and the call graph for flame_graph.js. */
#include <string.h>

#include "cli/analysis/hot_functions.h"
#include "cli/html/sections.h"
#include "cli/profile/call_graph.h"

enum {
	FRAMES_MAX = 10000,
	HOTTEST_MAX = 10,
	NAME_MAX_SHOWN = 200,
};

void html_hottest_functions(struct page *page, size_t count)
{
	struct hot_functions functions = hot_functions_of(page->result);

	if (!functions.size)
		return;
	html(page, "<div class=\"scroll hottest\" tabindex=\"0\"><table class=\"numbers\">\n"
	           "<thead><tr><th>Hottest functions</th><th class=\"text\">File</th><th>Self</th>"
	           "</tr></thead>\n<tbody>\n");
	for (size_t i = 0; i < count && i < functions.size; i++) {
		const struct hot_function *function = &functions.items[i];

		html(page,
		     "<tr><th scope=\"row\"><bdi>%s</bdi></th><td class=\"text\"><bdi>%s</bdi></td>"
		     "<td>%s",
		     cut_text(page, function->name, NAME_MAX_SHOWN), basename(function->file),
		     percentage(function->share).text);
		html_bar(page, function->share);
		html(page, "</td></tr>\n");
	}
	html(page, "</tbody></table></div>\n");
}

static int descending(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a < b) - (a > b);
}

/* At most FRAMES_MAX calls weigh more than this. A caller never weighs less than its callee. */
static double threshold_of(struct page *page, const double *totals, size_t count)
{
	double *sorted = count > FRAMES_MAX
	                         ? pc_arena_copy(page->arena, totals, count * sizeof(*totals))
	                         : NULL;

	if (!sorted)
		return 0;
	qsort(sorted, count, sizeof(*sorted), descending);
	return sorted[FRAMES_MAX];
}

/* A frame is [caller, function, file, total weight, own weight]. Returns how many are left out. */
static uint32_t write_data(struct page *page, const struct pc_call_graph *graph,
                           const double *totals, double total, double threshold)
{
	int32_t *frames = pc_arena_alloc(page->arena, graph->calls.size * sizeof(*frames));
	struct pc_json_writer *json = &page->json;
	struct text_table functions = { 0 }, files = { 0 };
	uint32_t left_out = 0;
	int32_t count = 0;

	if (!frames || !chart_begin(page))
		return 0;
	data_text(page, "unit", *graph->unit ? graph->unit : graph->event);
	pc_json_amount(json, "total", pc_real(total));
	pc_json_open(json, "frames", '[');
	for (size_t i = 0; i < graph->calls.size; i++) {
		const struct pc_call *call = &graph->calls.items[i];

		if (totals[i] <= threshold) {
			left_out += totals[i] > 0;
			continue;
		}
		frames[i] = count++;
		pc_json_open(json, NULL, '[');
		data_integer(page, NULL, call->caller < 0 ? -1 : frames[call->caller]);
		data_integer(page, NULL, text_table_add(page, &functions, call->function));
		data_integer(page, NULL, text_table_add(page, &files, basename(call->file)));
		pc_json_amount(json, NULL, pc_real(totals[i]));
		data_number(page, NULL, pc_whole(call->weight));
		pc_json_close(json, ']');
	}
	pc_json_close(json, ']');
	data_text_table(page, "functions", &functions);
	data_text_table(page, "files", &files);
	chart_end(page);
	return left_out;
}

const char *html_flame_graph(struct page *page)
{
	struct pc_call_graph graph = call_graph_of_result(page->result);
	double *totals = pc_arena_alloc(page->arena, (graph.calls.size + 1UL) * sizeof(*totals));
	double total = 0;
	int64_t samples = 0;

	for (size_t i = graph.calls.size; totals && i--;) {
		const struct pc_call *call = &graph.calls.items[i];

		totals[i] += (double)call->weight;
		*(call->caller < 0 ? &total : &totals[call->caller]) += totals[i];
		samples = pc_add_up_to_limit(samples, call->samples);
	}
	if (!totals || total <= 0)
		return "A flame graph needs samples, which <code>pcctl analyze</code> and "
		       "<code>pcctl record</code> take while a program is on a CPU.";

	double threshold = threshold_of(page, totals, graph.calls.size);
	uint32_t left_out = write_data(page, &graph, totals, total, threshold);

	html_hottest_functions(page, HOTTEST_MAX);
	html(page, "<p class=\"note\">These are estimates from %s sample%s of <bdi>%s</bdi>.",
	     human_integer((uint64_t)samples).text, pc_plural((uint64_t)samples), graph.event);
	if (graph.lost)
		html(page, " <span class=\"status partial\">partial: %s more were lost</span>",
		     human_integer((uint64_t)graph.lost).text);
	if (left_out)
		html(page,
		     " The flame graph leaves out %s frames of at most %s%% each, which still "
		     "count "
		     "in their callers and in the table.",
		     human_integer(left_out).text, phrase("%.2g", 100 * threshold / total).text);
	html(page, "</p>\n");
	return NULL;
}
