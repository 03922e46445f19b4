/* The top-down tree, as bars that need no script. */
#include <math.h>
#include <string.h>

#include "cli/html/sections.h"

enum {
	COLOURS = 5,
	DEPTH_MAX = 8,
};

/* What happened to the slots, as docs/topdown.md has it. */
static const char *const meanings[][2] = {
	{ "retiring", "work that was kept" },
	{ "light-operations", "simple instructions" },
	{ "heavy-operations", "instructions of several micro-operations" },
	{ "bad-speculation", "work that was thrown away" },
	{ "branch-mispredicts", "a branch was guessed wrongly" },
	{ "machine-clears", "the pipeline restarted for another reason" },
	{ "frontend-bound", "no instruction was ready" },
	{ "fetch-latency", "nothing arrived in the cycle" },
	{ "fetch-bandwidth", "too little arrived" },
	{ "backend-bound", "the core had no room" },
	{ "memory-bound", "waiting for caches or memory" },
	{ "core-bound", "waiting for a unit or a result" },
	{ "smt-contention", "the core's other thread ran" },
};

static const char *meaning_of(const char *name)
{
	for (size_t i = 0; i < PC_LENGTH(meanings); i++)
		if (strcasecmp(meanings[i][0], name) == 0)
			return meanings[i][1];
	return "";
}

static bool is_part(const struct pc_metric *metric, const char *parent)
{
	return *parent && strcasecmp(metric->formula->parent, parent) == 0;
}

/* NULL unless there are several parts, and all have a value. */
static const struct pc_metric *largest_part(struct pc_metrics metrics, const char *parent)
{
	const struct pc_metric *largest = NULL;
	size_t count = 0;

	PC_FOR_EACH (metric, metrics) {
		if (!is_part(metric, parent))
			continue;
		if (!metric->value.kind)
			return NULL;
		if (!count++ || pc_amount_compare(metric->value, largest->value) > 0)
			largest = metric;
	}
	return count > 1 ? largest : NULL;
}

struct branch {
	unsigned depth, colour;
	double start; /* of its bar, in percent: the parts of a share lie side by side beneath it */
	bool is_largest;
};

static double width_of(const struct pc_metric *metric, double start)
{
	return fmax(0, fmin(pc_amount_to_double(metric->value), 100 - start));
}

static void write_row(struct page *page, const struct pc_metric *metric, struct branch branch)
{
	const char *name = metric->formula->name;

	html(page,
	     "<tr class=\"%s%s\"><th scope=\"row\" style=\"--depth:%u\"><bdi>%s</bdi>%s "
	     "<small>%s</small></th><td>%s",
	     branch.depth ? "part" : "whole", branch.is_largest ? " largest" : "", branch.depth,
	     name, branch.is_largest ? " (largest)" : "", meaning_of(name),
	     metric->value.kind ? percentage(pc_amount_to_double(metric->value) / 100).text : "-");
	html_metric_status(page, metric, true);
	html(page, "</td><td>");
	if (metric->value.kind)
		html(page,
		     "<div class=\"stack\"><i class=\"c%u\" style=\"margin-left:%g%%;width:%g%%\">"
		     "</i></div>",
		     branch.colour, branch.start, width_of(metric, branch.start));
	html(page, "</td></tr>\n");
}

/* is_listed is for parents that a file has put in a circle. */
static void write_parts(struct page *page, const char *parent, struct branch branch,
                        bool *is_listed)
{
	struct pc_metrics metrics = page->result->metrics;
	const struct pc_metric *largest = branch.is_largest ? largest_part(metrics, parent) : NULL;

	PC_FOR_EACH (metric, metrics) {
		if (!is_part(metric, parent) || is_listed[metric - metrics.items])
			continue;
		is_listed[metric - metrics.items] = true;
		branch.is_largest = metric == largest;
		write_row(page, metric, branch);

		struct branch inner = branch;
		if (++inner.depth < DEPTH_MAX)
			write_parts(page, metric->formula->name, inner, is_listed);
		branch.start += width_of(metric, branch.start);
		if (!branch.depth)
			branch.colour = (branch.colour + 1) % COLOURS;
	}
}

const char *html_topdown(struct page *page)
{
	struct pc_metrics metrics = page->result->metrics;
	bool *is_listed = pc_arena_alloc(page->arena, metrics.size + 1UL), has_tree = false;

	PC_FOR_EACH (metric, metrics)
		has_tree |= is_part(metric, "topdown");
	if (!has_tree || !is_listed)
		return "It takes a CPU with top-down events, and <code>pcctl analyze</code> or "
		       "<code>pcctl stat -M topdown2</code>.";

	html(page, "<p class=\"note\">What became of the slots in which the cores could start an "
	           "operation.</p>\n<table>\n");
	write_parts(page, "topdown", (struct branch){ .is_largest = true }, is_listed);
	html(page, "</table>\n");
	return NULL;
}
