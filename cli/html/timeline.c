/* The timelines of all reports, brought to the same steps. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "cli/html/sections.h"
#include "proto/cpuset.h"

enum {
	STEPS_MAX = 500,
};

struct timelines PC_LIST(const struct pc_timeline *);

/* What the reports that have a value in one step have there. */
struct step {
	double min, sum, max;
	uint32_t count;
};

static struct timelines timelines_of(struct page *page)
{
	struct timelines timelines = { 0 };

	if (page->result->timeline.ends_ns.size)
		PC_APPEND(page->arena, timelines, &page->result->timeline);
	else
		PC_FOR_EACH (report, page->reports)
			if ((*report)->timeline.ends_ns.size)
				PC_APPEND(page->arena, timelines, &(*report)->timeline);
	return timelines;
}

static struct pc_times longest_of(struct timelines timelines)
{
	struct pc_times longest = timelines.items[0]->ends_ns;

	PC_FOR_EACH (timeline, timelines) {
		struct pc_times own = (*timeline)->ends_ns;

		if (own.items[own.size - 1] > longest.items[longest.size - 1])
			longest = own;
	}
	return longest;
}

/* The mean over the time from start to end, of the intervals that have a value. */
static struct pc_amount mean_between(struct pc_times ends, const struct pc_series *series,
                                     int64_t start, int64_t end, uint32_t *interval)
{
	double sum = 0, covered = 0;

	for (uint32_t i = *interval; i < series->values.size; *interval = ++i) {
		int64_t overlap = MIN(end, ends.items[i]) - MAX(start, i ? ends.items[i - 1] : 0);

		if (overlap > 0 && series->values.items[i].kind) {
			sum += pc_amount_to_double(series->values.items[i]) * (double)overlap;
			covered += (double)overlap;
		}
		if (ends.items[i] > end)
			break;
	}
	return covered > 0 ? pc_real(sum / covered) : PC_NO_AMOUNT;
}

static void add_series(struct step *steps, struct pc_times step_ends, struct pc_times ends,
                       const struct pc_series *series)
{
	uint32_t interval = 0;

	for (uint32_t i = 0; i < step_ends.size; i++) {
		struct pc_amount mean = mean_between(ends, series, i ? step_ends.items[i - 1] : 0,
		                                     step_ends.items[i], &interval);
		struct step *step = &steps[i];

		if (!mean.kind)
			continue;
		step->min = step->count ? fmin(step->min, mean.real) : mean.real;
		step->max = step->count ? fmax(step->max, mean.real) : mean.real;
		step->sum += mean.real;
		step->count++;
	}
}

/* The CPUs that each report was allowed, or no amount if they differ. */
static struct pc_amount allowed_cpus(const struct page *page)
{
	double common = 0;

	PC_FOR_EACH (report, page->reports) {
		const struct pc_analysis *analysis = (*report)->analysis;
		struct pc_cpuset cpus;

		if (!analysis || pc_cpuset_parse(analysis->allowed_cpus, &cpus) < 0)
			return PC_NO_AMOUNT;

		double own = fmin(pc_cpuset_count(&cpus),
		                  analysis->cpu_quota > 0 ? analysis->cpu_quota : INFINITY);
		if (!own || (common && own != common))
			return PC_NO_AMOUNT;
		common = own;
	}
	return pc_real(common);
}

/* A series has no status of its own, so it gets that of its total. */
static enum pc_status status_of(const struct pc_result *result, const char *name)
{
	const struct pc_metric *metric = metric_named(result->metrics, name);

	if (metric)
		return metric->accuracy.status;
	PC_FOR_EACH (count, result->counts)
		if (strcmp(count->event->name, name) == 0)
			return count->accuracy.status;
	return PC_EXACT;
}

static void write_series(struct page *page, struct timelines timelines, struct pc_times step_ends,
                         const struct pc_series *model)
{
	struct step steps[STEPS_MAX] = { 0 };
	struct pc_json_writer *json = &page->json;

	PC_FOR_EACH (timeline, timelines)
		PC_FOR_EACH (series, (*timeline)->series)
			if (series->name == model->name && series->unit == model->unit)
				add_series(steps, step_ends, (*timeline)->ends_ns, series);

	pc_json_open(json, NULL, '{');
	data_text(page, "name", model->name);
	data_text(page, "unit", model->unit);
	data_text(page, "status", pc_status_name(status_of(page->result, model->name)));
	if (strcmp(model->name, "cpus-utilized") == 0 ||
	    strcmp(model->name, "threads-running") == 0)
		data_number(page, "allowedCpus", allowed_cpus(page));
	pc_json_open(json, "steps", '[');
	for (const struct step *step = steps; step < steps + step_ends.size; step++) {
		pc_json_open(json, NULL, '[');
		if (step->count) {
			data_number(page, NULL, pc_real(step->sum / step->count));
			data_number(page, NULL, pc_real(step->min));
			data_number(page, NULL, pc_real(step->max));
			data_integer(page, NULL, step->count);
		}
		pc_json_close(json, ']');
	}
	pc_json_close(json, ']');
	pc_json_close(json, '}');
}

static void write_data(struct page *page, struct timelines timelines, struct pc_times step_ends)
{
	struct pc_map *seen = NULL;
	uint32_t count = 0;

	if (!chart_begin(page))
		return;
	data_integer(page, "reports", timelines.size);
	pc_json_open(&page->json, "ends", '[');
	PC_FOR_EACH (end, step_ends)
		data_integer(page, NULL, *end);
	pc_json_close(&page->json, ']');
	pc_json_open(&page->json, "series", '[');
	PC_FOR_EACH (timeline, timelines) {
		PC_FOR_EACH (series, (*timeline)->series) {
			const char *key[] = { series->name, series->unit };

			if (number_of_key(page, &seen, key, sizeof(key), count) < count)
				continue;
			count++;
			write_series(page, timelines, step_ends, series);
		}
	}
	pc_json_close(&page->json, ']');
	chart_end(page);
}

const char *html_timeline(struct page *page)
{
	struct timelines timelines = timelines_of(page);
	struct pc_times ends = timelines.size ? longest_of(timelines) : (struct pc_times){ 0 };
	struct pc_times step_ends = { 0 };

	if (!ends.size || !ends.items[ends.size - 1])
		return "Use <code>pcctl analyze</code>, or save the intervals of "
		       "<code>pcctl stat -I 100 --json</code>.";

	uint32_t stride = (ends.size + STEPS_MAX - 1) / STEPS_MAX;
	for (uint32_t i = 1; i <= ends.size; i++)
		if (i % stride == 0 || i == ends.size)
			PC_APPEND(page->arena, step_ends, ends.items[i - 1]);
	write_data(page, timelines, step_ends);

	if (timelines.size > 1)
		html(page,
		     "<p class=\"note\">The line is the mean of %s ranks, and the band runs from "
		     "the "
		     "lowest to the highest. Each rank's time starts when it did.</p>\n",
		     human_integer(timelines.size).text);
	if (stride > 1)
		html(page, "<p class=\"note\">Each step is the mean of %u intervals.</p>\n",
		     stride);
	return NULL;
}
