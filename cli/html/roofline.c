/* The FLOP rate of the run and of its regions, against what their CPUs can reach. */
#include <math.h>
#include <string.h>

#include "cli/html/sections.h"
#include "libclient/results/region_times.h"
#include "proto/cpuset.h"

enum {
	REGIONS_MAX = 8,
};

struct point {
	const char *name;
	const struct pc_metric *intensity, *gflops;
	double time_ns;
};

struct points PC_LIST(struct point);

struct host {
	const struct pc_analysis *analysis; /* of one of its reports, with a peak if any has one */
	struct pc_cpuset allowed;           /* to any of them */
	double quota;                       /* the sum of theirs */
};

struct hosts PC_LIST(struct host);

struct roofs {
	double vector_gflops, scalar_gflops, gb_per_s;
	double cpus, measured_cpus; /* of all hosts */
	uint32_t hosts, hosts_without_peak;
};

static bool has_peak(const struct pc_analysis *analysis)
{
	const struct pc_peak *peak = &analysis->peak;

	return peak->cpus > 0 && peak->vector_gflops > 0 && peak->scalar_gflops > 0 &&
	       peak->gb_per_s > 0;
}

/* Empty unless every report says where it could run. */
static struct hosts hosts_of(struct page *page)
{
	struct hosts hosts = { 0 };
	struct text_table names = { 0 };

	PC_FOR_EACH (report, page->reports) {
		const struct pc_analysis *analysis = (*report)->analysis;
		uint32_t index = text_table_add(page, &names, (*report)->host);
		struct pc_cpuset own;

		if (index == hosts.size)
			PC_APPEND(page->arena, hosts, (struct host){ .analysis = analysis });
		if (!analysis || index >= hosts.size ||
		    pc_cpuset_parse(analysis->allowed_cpus, &own) < 0 || !pc_cpuset_count(&own))
			return (struct hosts){ 0 };

		struct host *host = &hosts.items[index];
		for (int cpu = -1; (cpu = pc_cpuset_next(&own, cpu)) >= 0;)
			pc_cpuset_add(&host->allowed, cpu);
		host->quota += analysis->cpu_quota > 0 ? analysis->cpu_quota : INFINITY;
		if (has_peak(analysis) && analysis->peak.cpus >= host->analysis->peak.cpus)
			host->analysis = analysis;
	}
	return hosts;
}

/* Its own, or else that of a host with the same kind of CPU, or NULL. */
static const struct pc_peak *peak_of(const struct host *host, struct hosts hosts)
{
	const char *cpu = host->analysis->cpu_name;

	if (has_peak(host->analysis))
		return &host->analysis->peak;
	PC_FOR_EACH (other, hosts)
		if (has_peak(other->analysis) && *cpu &&
		    strcmp(other->analysis->cpu_name, cpu) == 0)
			return &other->analysis->peak;
	return NULL;
}

/* A FLOP rate grows with the CPUs. Bandwidth does not, since they share the memory. */
static struct roofs roofs_of(struct page *page)
{
	struct hosts hosts = hosts_of(page);
	struct roofs roofs = { .hosts = hosts.size };

	PC_FOR_EACH (host, hosts) {
		const struct pc_peak *peak = peak_of(host, hosts);
		double cpus = fmin(pc_cpuset_count(&host->allowed), host->quota);

		if (!peak)
			return (struct roofs){ 0 };
		roofs.vector_gflops += peak->vector_gflops * cpus / (double)peak->cpus;
		roofs.scalar_gflops += peak->scalar_gflops * cpus / (double)peak->cpus;
		roofs.gb_per_s += peak->gb_per_s;
		roofs.cpus += cpus;
		roofs.measured_cpus += (double)peak->cpus;
		roofs.hosts_without_peak += !has_peak(host->analysis);
	}
	return roofs;
}

static void explain_roofs(struct page *page, const struct roofs *roofs)
{
	if (!roofs->hosts) {
		html(page,
		     "<p class=\"note\">To get the roofs, run <code>pcctl validate --peak</code> "
		     "on the same machine before <code>pcctl analyze</code>.</p>\n");
		return;
	}
	html(page, "<p class=\"note\">The roofs are for the %g CPU%s that the run was allowed",
	     roofs->cpus, roofs->cpus == 1 ? "" : "s");
	if (roofs->hosts > 1)
		html(page, ", summed over %u hosts", roofs->hosts);
	html(page, ".");
	if (roofs->hosts_without_peak)
		html(page, " For %u of those hosts, the peak is that of another with the same CPU.",
		     roofs->hosts_without_peak);
	if (roofs->cpus != roofs->measured_cpus)
		html(page,
		     " The peak is that of %g CPUs, so the FLOP rates are scaled in proportion. "
		     "The "
		     "bandwidth is not scaled, and the real limit may be %s.",
		     roofs->measured_cpus, roofs->cpus < roofs->measured_cpus ? "lower" : "higher");
	html(page, "</p>\n");
}

static void add_point(struct page *page, struct points *points, const char *name,
                      struct pc_metrics metrics, double time_ns)
{
	struct point point = { name, metric_named(metrics, "arithmetic-intensity"),
		               metric_named(metrics, "wall-gflops"), time_ns };

	if (point.intensity && point.gflops)
		PC_APPEND(page->arena, *points, point);
}

static int longest_first(const void *left, const void *right)
{
	const struct point *a = left, *b = right;

	return a->time_ns == b->time_ns ? strcmp(a->name, b->name)
	                                : (a->time_ns < b->time_ns ? 1 : -1);
}

static void write_data(struct page *page, struct points points, const struct roofs *roofs)
{
	struct pc_json_writer *json = &page->json;

	if (!chart_begin(page))
		return;
	if (roofs->hosts) {
		pc_json_open(json, "roofs", '{');
		data_number(page, "vector", pc_real(roofs->vector_gflops));
		data_number(page, "scalar", pc_real(roofs->scalar_gflops));
		data_number(page, "bandwidth", pc_real(roofs->gb_per_s));
		pc_json_close(json, '}');
	}
	pc_json_open(json, "points", '[');
	PC_FOR_EACH (point, points) {
		pc_json_open(json, NULL, '{');
		data_text(page, "name", point->name);
		data_number(page, "intensity", point->intensity->value);
		data_number(page, "gflops", point->gflops->value);
		pc_json_boolean(json, "isExact",
		                point->intensity->accuracy.status == PC_EXACT &&
		                        point->gflops->accuracy.status == PC_EXACT);
		pc_json_close(json, '}');
	}
	pc_json_close(json, ']');
	chart_end(page);
}

static void write_row(struct page *page, const struct point *point, unsigned number,
                      const struct roofs *roofs)
{
	const struct pc_metric *values[] = { point->intensity, point->gflops };
	double roof = fmin(roofs->vector_gflops,
	                   roofs->gb_per_s * pc_amount_to_double(point->intensity->value));

	html(page, "<tr><th scope=\"row\"><b class=\"mark\">%u</b> <bdi>%s</bdi></th>", number,
	     point->name);
	for (size_t i = 0; i < PC_LENGTH(values); i++) {
		html(page, "<td>");
		html_metric_status(page, values[i], true);
		html(page, " %s</td>", human_metric(values[i]->value, "").text);
	}
	if (roofs->hosts)
		html(page, "<td>%s</td>",
		     roof > 0 && point->gflops->value.kind
		             ? percentage(pc_amount_to_double(point->gflops->value) / roof).text
		             : "-");
	html(page, "</tr>\n");
}

static void write_table(struct page *page, struct points points, const struct roofs *roofs)
{
	html(page, "<div class=\"scroll\" tabindex=\"0\"><table class=\"numbers\">\n"
	           "<thead><tr><th>Point</th><th>FLOP/B</th><th>GFLOP/s</th>");
	if (roofs->hosts)
		html(page, "<th>Of its roof</th>");
	html(page, "</tr></thead>\n<tbody>\n");
	for (unsigned i = 0; i < points.size; i++)
		write_row(page, &points.items[i], i + 1, roofs);
	html(page, "</tbody></table></div>\n");
}

const char *html_roofline(struct page *page)
{
	struct pc_region_times times = pc_region_times_of(page->arena, page->result);
	struct points points = { 0 };

	add_point(page, &points, "The whole run", page->result->metrics, INFINITY);
	uint32_t limit = points.size + REGIONS_MAX;
	PC_FOR_EACH (time, times)
		add_point(page, &points, time->region->path->name, time->region->metrics,
		          time->time_ns);
	if (!points.size)
		return "It takes counters of floating-point operations and of memory traffic, and "
		       "<code>pcctl analyze</code> or <code>pcctl stat -M flops,memory</code>.";

	struct roofs roofs = roofs_of(page);
	uint32_t left_out = points.size > limit ? points.size - limit : 0;

	qsort(points.items, points.size, sizeof(*points.items), longest_first);
	points.size -= left_out;
	write_data(page, points, &roofs);
	write_table(page, points, &roofs);
	explain_roofs(page, &roofs);
	if (*points.items[0].intensity->sockets)
		html(page, "<p class=\"note\">The bytes are those of whole sockets, whatever ran "
		           "there.</p>\n");
	if (left_out)
		html(page, "<p class=\"note\">Shorter regions that are left out: %u.</p>\n",
		     left_out);
	return NULL;
}
