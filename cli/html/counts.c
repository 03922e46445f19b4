/* The totals of the run, and its notes. */
#include <math.h>
#include <string.h>

#include "cli/html/sections.h"
#include "cli/output/region_table.h"

/* The columns that only some results have. */
struct columns {
	bool has_stddev, has_spread;
};

static struct columns columns_of(const struct pc_result *result)
{
	struct columns columns = { 0 };

	PC_FOR_EACH (count, result->counts) {
		columns.has_stddev |= count->details->stddev.kind != PC_AMOUNT_NONE;
		columns.has_spread |= count->details->spread.min.kind != PC_AMOUNT_NONE;
	}
	return columns;
}

static void write_stddev(struct page *page, struct pc_amount value, struct pc_amount stddev)
{
	double mean = fabs(pc_amount_to_double(value));

	html(page, "<td>%s</td>",
	     stddev.kind && mean > 0 ? percentage(pc_amount_to_double(stddev) / mean).text : "");
}

/* A socket's value covers every mode, and all that ran there. */
static void write_mode(struct page *page, const char *mode, const char *sockets)
{
	if (sockets && *sockets)
		html(page, "<td class=\"text\">socket%s %s</td>", strpbrk(sockets, ",-") ? "s" : "",
		     sockets);
	else
		html(page, "<td class=\"text\">%s</td>", mode);
}

static void write_metric(struct page *page, const struct pc_metric *metric, struct columns columns)
{
	const struct pc_spread *spread = &metric->spread;
	const char *unit = metric->formula->unit;

	html(page, "<tr><th scope=\"row\"><bdi>%s</bdi></th><td>%s</td>", metric->formula->name,
	     human_metric(metric->value, unit).text);
	if (columns.has_stddev)
		write_stddev(page, metric->value, metric->stddev);
	if (columns.has_spread)
		html(page, "<td>%s</td><td>%s</td><td>%s</td>",
		     human_metric(spread->min, unit).text, human_metric(spread->median, unit).text,
		     human_metric(spread->max, unit).text);
	write_mode(page, "", metric->sockets);
	html(page, "<td class=\"text\">");
	html_metric_status(page, metric, false);
	html(page, "</td></tr>\n");
}

static void write_count(struct page *page, const struct pc_count *count, struct columns columns)
{
	const struct pc_event *event = count->event;
	struct spread_cells spread = spread_cells(count->details->spread, event->unit);

	html(page, "<tr><th scope=\"row\"><bdi>%s</bdi></th><td>%s</td>", event->name,
	     human_amount(count->value, event->unit).text);
	if (columns.has_stddev)
		write_stddev(page, count->value, count->details->stddev);
	if (columns.has_spread)
		html(page, "<td>%s</td><td>%s</td><td>%s</td>", SPREAD_CELLS(spread));
	write_mode(page, event->mode, count->details->sockets);
	html(page, "<td class=\"text\">");
	html_count_status(page, count, false);
	html(page, "</td></tr>\n");
}

const char *html_counts(struct page *page)
{
	const struct pc_result *result = page->result;
	struct columns columns = columns_of(result);

	if (!result->counts.size && !result->metrics.size)
		return "For the totals of a whole run, use "
		       "<code>pcctl stat -o FILE.json -- COMMAND</code>.";

	html(page, "<div class=\"scroll\" tabindex=\"0\"><table class=\"numbers\">\n"
	           "<thead><tr><th>Event or metric</th><th>Value</th>");
	if (columns.has_stddev)
		html(page, "<th>Std. dev.</th>");
	if (columns.has_spread)
		html(page, "<th>Rank min</th><th>Median</th><th>Max</th>");
	html(page, "<th class=\"text\">Mode</th><th class=\"text\">Status</th></tr></thead>\n"
	           "<tbody>\n");
	PC_FOR_EACH (count, result->counts)
		write_count(page, count, columns);
	PC_FOR_EACH (metric, result->metrics)
		write_metric(page, metric, columns);
	html(page, "</tbody></table></div>\n");
	return NULL;
}

const char *html_notes(struct page *page)
{
	struct pc_texts notes = { 0 };

	PC_FOR_EACH (note, page->result->notes)
		PC_APPEND(page->arena, notes, *note);
	regions_add_remarks(page->result, page->arena, &notes);
	if (!notes.size)
		return "";

	html(page, "<ul>\n");
	PC_FOR_EACH (note, notes)
		html(page, "<li>%s</li>\n", *note);
	html(page, "</ul>\n");
	return NULL;
}
