/* The first screen: what limits the program, and the figures that say so. */
#include <math.h>

#include "cli/html/sections.h"

static void write_finding(struct page *page, const struct pc_finding *finding)
{
	html(page, "<article class=\"finding\">\n<h3>%s</h3>\n", finding->title);
	if (finding->cost > 0)
		html(page, "<p class=\"cost\"><b>%g%%</b> of the run</p>\n",
		     round(100 * finding->cost));
	html(page, "<p>%s</p>\n<p class=\"advice\"><b>What to try:</b> %s</p>\n</article>\n",
	     finding->evidence, finding->advice);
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
		html(page, "<article class=\"finding none\">\n<h3>Nothing stands out</h3>\n"
		           "<p>None of what was measured points to a limit.</p>\n</article>\n");
	return NULL;
}

/* It says little about a program that uses neither runtime. */
static void write_time_split(struct page *page)
{
	static const char *const names[] = { "The program's work", "MPI", "OpenMP runtime" };
	double parts[PC_LENGTH(names)] = { 0 };

	PC_FOR_EACH (report, page->reports) {
		if (!(*report)->analysis)
			continue;
		PC_FOR_EACH (thread, (*report)->analysis->threads) {
			parts[0] += (double)thread->work_ns;
			parts[1] += (double)thread->mpi_ns;
			parts[2] += (double)thread->openmp_ns;
		}
	}
	double total = parts[0] + parts[1] + parts[2];
	if (total <= parts[0])
		return;

	html(page, "<div id=\"time-split\">\n<h3>Sampled CPU time of all threads</h3>\n"
	           "<div class=\"stack\">");
	for (unsigned i = 0; i < PC_LENGTH(parts); i++)
		if (parts[i] > 0)
			html(page, "<i class=\"c%u\" style=\"width:%g%%\"></i>", i,
			     100 * parts[i] / total);
	html(page, "</div>\n<p class=\"legend\">");
	for (unsigned i = 0; i < PC_LENGTH(parts); i++)
		if (parts[i] > 0)
			html(page, "<span><i class=\"c%u\"></i>%s <b>%s</b></span> ", i, names[i],
			     percentage(parts[i] / total).text);
	html(page, "</p>\n</div>\n");
}

const char *html_summary(struct page *page)
{
	const struct pc_analysis *analysis = page->result->analysis;

	if (!analysis || !analysis->figures.size)
		return "";

	html(page, "<table class=\"figures\">\n");
	PC_FOR_EACH (figure, analysis->figures)
		if (*figure->title)
			html(page, "<tr><th scope=\"row\">%s</th><td>%s</td></tr>\n", figure->title,
			     figure->text);
	html(page, "</table>\n");
	write_time_split(page);
	return NULL;
}
