/* The first screen: what limits the program, and the figures that say so. */
#include <math.h>
#include <string.h>

#include "cli/html/sections.h"

enum {
	HOTTEST_MAX = 3,
};

static void write_finding(struct page *page, const struct pc_finding *finding)
{
	html(page, "<article class=\"finding\">\n<h3>%s</h3>\n", finding->title);
	if (finding->cost > 0)
		html(page, "<p class=\"cost\"><b>%g%%</b> of the run</p>\n",
		     round(100 * finding->cost));
	html(page, "<p>%s</p>\n<p class=\"advice\"><b>What to try:</b> %s</p>\n</article>\n",
	     finding->evidence, finding->advice);
}

static void write_no_finding(struct page *page)
{
	const char *why = page->result->analysis->why_no_findings;

	if (why)
		html(page,
		     "<article class=\"finding unsure\">\n<h3>This run cannot be judged</h3>\n"
		     "<p>There is no finding, because %s</p>\n</article>\n",
		     why);
	else
		html(page, "<article class=\"finding none\">\n<h3>Nothing stands out</h3>\n"
		           "<p>None of what was measured points to a limit.</p>\n</article>\n");
}

const char *html_findings(struct page *page)
{
	const struct pc_analysis *analysis = page->result->analysis;

	if (!analysis || (!analysis->figures.size && !analysis->findings.size))
		return "To learn what limits the program, run it with "
		       "<code>pcctl analyze -o FILE -- COMMAND</code>.";

	PC_FOR_EACH (finding, analysis->findings)
		write_finding(page, finding);
	if (!analysis->findings.size)
		write_no_finding(page);
	html_hottest_functions(page, HOTTEST_MAX);
	return NULL;
}

/* NAN if there is none. */
static double figure_value(const struct pc_analysis *analysis, const char *name)
{
	PC_FOR_EACH (figure, analysis->figures)
		if (figure->value.kind && strcmp(figure->name, name) == 0)
			return pc_amount_to_double(figure->value);
	return NAN;
}

/* How long the bar beside a figure is, or NAN for none. */
static double share_of(const struct pc_analysis *analysis, const char *name)
{
	double value = figure_value(analysis, name);

	if (strcmp(name, "cpus_used") == 0)
		return value / figure_value(analysis, "cpus_allowed");
	if (strcmp(name, "thread_imbalance") == 0)
		return fmax(value, figure_value(analysis, "rank_imbalance"));
	return strcmp(name, "serial") == 0 || strcmp(name, "mpi") == 0 ? value : NAN;
}

const char *html_summary(struct page *page)
{
	const struct pc_analysis *analysis = page->result->analysis;
	bool has_marks = false;

	if (!analysis || !analysis->figures.size)
		return "";

	html(page, "<table class=\"figures\">\n");
	PC_FOR_EACH (figure, analysis->figures) {
		double share = share_of(analysis, figure->name);

		if (!*figure->title)
			continue;
		html(page, "<tr><th scope=\"row\">%s</th><td>%s</td><td>", figure->title,
		     figure->text);
		if (share >= 0)
			html_bar(page, share);
		html(page, "</td></tr>\n");
		has_marks |= strpbrk(figure->text, "~*") != NULL;
	}
	html(page, "</table>\n");
	if (has_marks)
		html(page, "<p class=\"note\">~ marks an estimate, and * a partial value.</p>\n");
	return NULL;
}
