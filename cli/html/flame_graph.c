/* The call graph for flame_graph.js. */
#include <string.h>

#include "cli/html/sections.h"
#include "cli/profile/call_graph.h"
#include "cli/profile/short_name.h"

enum {
	FRAMES_MAX = 10000,
	HOTTEST_MAX = 10,
	LABEL_WIDTH = 48,
};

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

/*
 * A frame is [caller, function, file, total weight, own weight], and then 1 if it was inlined.
 * Returns how many are left out.
 */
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
		if (call->is_inlined)
			data_integer(page, NULL, 1);
		pc_json_close(json, ']');
	}
	pc_json_close(json, ']');
	data_text_table(page, "functions", &functions);
	pc_json_open(json, "labels", '[');
	PC_FOR_EACH (name, functions.texts)
		data_text(page, NULL,
		          strlen(*name) > LABEL_WIDTH ? short_name(page->arena, *name, LABEL_WIDTH)
		                                      : "");
	pc_json_close(json, ']');
	data_text_table(page, "files", &files);
	chart_end(page);
	return left_out;
}

static void write_basis(struct page *page, const struct pc_call_graph *graph)
{
	int64_t samples = 0;

	PC_FOR_EACH (call, graph->calls)
		samples = pc_add_up_to_limit(samples, call->samples);
	if (samples)
		html(page, "These are estimates from %s sample%s of <bdi>%s</bdi>.",
		     human_integer((uint64_t)samples).text, pc_plural((uint64_t)samples),
		     graph->event);
	else
		html(page, "These are shares of <bdi>%s</bdi>.", graph->event);
	if (graph->lost)
		html(page, " <span class=\"status partial\">partial: %s more were lost</span>",
		     human_integer((uint64_t)graph->lost).text);

	uint64_t n_cut = call_graph_cut_samples(page->arena, graph);
	if (n_cut)
		html(page,
		     " The flame graph has %s stack%s under [cut short], in place of the outer "
		     "callers.",
		     human_integer(n_cut).text, pc_plural(n_cut));
}

const char *html_flame_graph(struct page *page)
{
	struct pc_call_graph graph = call_graph_of_result(page->result);
	double *totals = pc_arena_alloc(page->arena, (graph.calls.size + 1UL) * sizeof(*totals));
	double total = 0;

	for (size_t i = graph.calls.size; totals && i--;) {
		const struct pc_call *call = &graph.calls.items[i];

		totals[i] += (double)call->weight;
		*(call->caller < 0 ? &total : &totals[call->caller]) += totals[i];
	}
	if (!totals || total <= 0)
		return "A flame graph needs samples, which <code>pcctl analyze</code> and "
		       "<code>pcctl record</code> take while a program is on a CPU.";

	double threshold = threshold_of(page, totals, graph.calls.size);
	uint32_t left_out = write_data(page, &graph, totals, total, threshold);

	html_hottest_functions(page, HOTTEST_MAX);
	html(page, "<p class=\"note\">");
	write_basis(page, &graph);
	if (left_out)
		html(page,
		     " The flame graph leaves out %s frames of at most %s%% each, which still "
		     "count "
		     "in their callers and in the table.",
		     human_integer(left_out).text, phrase("%.2g", 100 * threshold / total).text);
	html(page, "</p>\n");
	return NULL;
}
