#include "cli/output/perf_ratios.h"

#include <string.h>

#include "libclient/results/metric.h"

static const struct ratio {
	const char *above, *below;
	const char *perf_unit;
	const char *metric;
	double scale;
} ratios[] = {
	{ "instructions", "cycles", "insn per cycle", "ipc", 1 },
	{ "branch-misses", "branches", "of all branches", "branch-miss-rate", 100 },
	{ "cache-misses", "cache-references", "of all cache refs", "cache-miss-rate", 100 },
	{ "L1-dcache-load-misses", "L1-dcache-loads", "of all L1-dcache accesses",
	  "l1d-load-miss-rate", 100 },
	{ "L1-icache-load-misses", "L1-icache-loads", "of all L1-icache accesses",
	  "l1i-load-miss-rate", 100 },
	{ "LLC-load-misses", "LLC-loads", "of all LL-cache accesses", "llc-load-miss-rate", 100 },
	{ "dTLB-load-misses", "dTLB-loads", "of all dTLB cache accesses", "dtlb-load-miss-rate",
	  100 },
	{ "iTLB-load-misses", "iTLB-loads", "of all iTLB cache accesses", "itlb-load-miss-rate",
	  100 },
	{ "stalled-cycles-frontend", "cycles", "frontend cycles idle", "frontend-idle", 100 },
	{ "stalled-cycles-backend", "cycles", "backend cycles idle", "backend-idle", 100 },
};

static bool is_named(const struct pc_count *count, const char *name)
{
	static const char *const aliases[][2] = { { "cycles", "cpu-cycles" },
		                                  { "branches", "branch-instructions" },
		                                  { "task-clock", "cpu-clock" } };
	const char *own = count->event->name;
	size_t length = strcspn(own, ":");

	for (size_t i = 0; i < PC_LENGTH(aliases); i++)
		if (strcmp(name, aliases[i][0]) == 0 && is_named(count, aliases[i][1]))
			return true;
	return strlen(name) == length && strncasecmp(own, name, length) == 0;
}

/* One that has a value, and that mode unless mode is NULL. */
static const struct pc_count *find(struct pc_counts all, const char *name, const char *mode)
{
	PC_FOR_EACH (count, all)
		if (count->value.kind && is_named(count, name) &&
		    (!mode || strcmp(count->event->mode, mode) == 0))
			return count;
	return NULL;
}

static struct pc_amount divide(double above, const struct pc_count *below)
{
	return below ? pc_real(above / pc_amount_to_double(below->value)) : PC_NO_AMOUNT;
}

static struct perf_ratio rate_of(double value, const struct pc_count *clock)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	struct pc_amount rate = divide(value * 1e9, clock);
	size_t power = 0;

	for (; rate.kind && rate.real > 1000 && power + 1 < PC_LENGTH(units); power++)
		rate.real /= 1000;
	return (struct perf_ratio){ rate, units[power], 3 };
}

struct perf_ratio perf_ratio_of(const struct pc_count *count, struct pc_counts all,
                                int64_t elapsed_ns)
{
	double value = pc_amount_to_double(count->value);

	if (!count->value.kind)
		return (struct perf_ratio){ PC_NO_AMOUNT, "", 0 };
	if (is_named(count, "task-clock"))
		return (struct perf_ratio){ pc_real(value / (double)elapsed_ns), "CPUs utilized",
			                    3 };
	if (is_named(count, "cycles"))
		return (struct perf_ratio){ divide(value, find(all, "task-clock", NULL)), "GHz",
			                    3 };
	for (const struct ratio *ratio = ratios; ratio < ratios + PC_LENGTH(ratios); ratio++)
		if (is_named(count, ratio->above))
			return (struct perf_ratio){ divide(ratio->scale * value,
				                           find(all, ratio->below,
				                                count->event->mode)),
				                    ratio->perf_unit, 2 };
	return rate_of(value, find(all, "task-clock", NULL));
}

static bool has_formula(const struct pc_result *result, const char *name)
{
	PC_FOR_EACH (formula, result->formulas)
		if (strcasecmp((*formula)->name, name) == 0)
			return true;
	return false;
}

/* An event that is missing has no mode. One that has no value just now may have one later. */
static int32_t row_of(struct pc_counts all, const char *name, const char *mode)
{
	PC_FOR_EACH (count, all)
		if (*count->event->mode && is_named(count, name) &&
		    (!mode || count->event->mode == mode))
			return (int32_t)(count - all.items);
	return PC_UNKNOWN;
}

/* A CPU's clock also runs while it is idle, so this is only for tasks. */
static void add_cpus_utilized(struct pc_result *result)
{
	int32_t row = row_of(result->counts, "task-clock", NULL);
	struct pc_formula formula = { .name = "cpus-utilized",
		                      .text = "cpus-utilized = task-clock / 1e9 / elapsed",
		                      .n_rows = 1,
		                      .rows = &row };

	if (row >= 0 && strcasecmp(result->counts.items[row].event->name, "task-clock") == 0 &&
	    result->target.kind <= PC_TARGET_THREAD && !has_formula(result, formula.name))
		pc_formulas_add(result->arena, &result->formulas,
		                pc_formula_intern(result->arena, formula));
}

void perf_ratios_add(struct pc_result *result)
{
	const struct pc_count *counts = result->counts.items;

	add_cpus_utilized(result);
	for (const struct ratio *ratio = ratios; ratio < ratios + PC_LENGTH(ratios); ratio++) {
		int32_t rows[] = { row_of(result->counts, ratio->above, NULL), PC_UNKNOWN };

		if (rows[0] >= 0)
			rows[1] = row_of(result->counts, ratio->below, counts[rows[0]].event->mode);
		if (rows[1] < 0 || has_formula(result, ratio->metric))
			continue;

		struct pc_formula formula = { .name = ratio->metric,
			                      .unit = ratio->scale == 100 ? "%" : "",
			                      .numerator = counts[rows[0]].event->name,
			                      .denominator = counts[rows[1]].event->name,
			                      .scale = ratio->scale,
			                      .n_rows = PC_LENGTH(rows),
			                      .rows = rows };
		pc_formulas_add(result->arena, &result->formulas,
		                pc_formula_intern(result->arena, formula));
	}
}
