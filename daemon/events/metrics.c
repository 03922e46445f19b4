#include "daemon/events/metrics.h"

/* Rates are per second of CPU time. Unlike wall time, that adds up over threads and ranks. */
const struct metric metrics[] = {
	{ "ipc", "ipc", "instructions", "cycles", 1, "", "instructions per cycle", false },
	{ "l1-mpki", "cache", "l1-misses", "instructions", 1000, "",
	  "level 1 data misses per 1,000 instructions", false },
	{ "l2-mpki", "cache", "l2-misses", "instructions", 1000, "",
	  "level 2 misses per 1,000 instructions", false },
	{ "llc-mpki", "cache", "llc-misses", "instructions", 1000, "",
	  "last-level misses per 1,000 instructions", false },
	{ "branch-miss-rate", "branch", "branch-misses", "branches", 100, "%",
	  "branches mispredicted", false },
	{ "stalled", "stalls", "stall-cycles", "cycles", 100, "%",
	  "cycles waiting for data or a unit", false },
	{ "frontend-stalled", "stalls", "frontend-stall-cycles", "cycles", 100, "%",
	  "cycles waiting for instructions", false },
	{ "dtlb-mpki", "tlb", "dtlb-misses", "instructions", 1000, "",
	  "data page walks per 1,000 instructions", false },
	{ "itlb-mpki", "tlb", "itlb-misses", "instructions", 1000, "",
	  "code page walks per 1,000 instructions", false },
	{ "gflops", "flops", "fp-ops", "task-clock", 1, "GFLOP/s", "for each busy CPU", false },
	{ "dp-gflops", "flops", "dp-ops", "task-clock", 1, "GFLOP/s",
	  "in double precision, for each busy CPU", true },
	{ "sp-gflops", "flops", "sp-ops", "task-clock", 1, "GFLOP/s",
	  "in single precision, for each busy CPU", true },
	{ 0 },
};

void metric_explain(const struct metric *metric, char *text, size_t size)
{
	char factor[24] = "";

	if (metric->scale != 1)
		snprintf(factor, sizeof(factor), "%g * ", metric->scale);
	snprintf(text, size, "%s%s / %s: %s%s%s (-M %s)", factor, metric->numerator,
	         metric->denominator, metric->unit, *metric->unit ? " " : "", metric->description,
	         metric->is_fallback ? metric->name : metric->metric_group);
}
