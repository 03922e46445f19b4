/* Findings on what limits a program inside the CPU. */
#include <string.h>

#include "cli/analysis/findings.h"
#include "cli/output/human.h"

/* An estimate that has no margin is taken to be this far off, if it was counted for long enough. */
#define ASSUMED_ERROR 0.15
#define SHORTEST_COUNTED_NS (25.0 * PC_NS_PER_MS)

#define MOST_VECTORIZATION 20   /* percent, in code that is called scalar */
#define LEAST_FLOPS 0.1         /* for each instruction, or else arithmetic hardly matters */
#define MISPREDICTION_CYCLES 15 /* about the least that one costs on a server's CPU */
#define LEAST_MISPREDICTED 0.2  /* of the cycles */
#define LEAST_COST 0.15

#define BRANCH_ADVICE \
	"Sort the data that branches depend on, or replace those branches with arithmetic."

/* The values that are not ruled out. Both are NAN for one that is missing or too uncertain. */
struct range {
	double least, most;
};

static struct range range_of(const struct summary *summary, struct pc_amount amount,
                             const struct pc_accuracy *accuracy, double margin)
{
	double value = pc_amount_to_double(amount);
	double counted_ns = summary->cpu_ns * accuracy->coverage;

	if (!amount.kind || accuracy->status > PC_ESTIMATED ||
	    (accuracy->coverage < 1 && !(counted_ns >= SHORTEST_COUNTED_NS)))
		return (struct range){ NAN, NAN };
	if (accuracy->status == PC_ESTIMATED && margin <= 0)
		margin = ASSUMED_ERROR * value;
	return (struct range){ value - margin, value + margin };
}

static struct range metric_range(const struct summary *summary, const char *name)
{
	const struct pc_metric *metric = summary_metric(summary, name);

	return metric ? range_of(summary, metric->value, &metric->accuracy, metric->margin)
	              : (struct range){ NAN, NAN };
}

static struct range count_range(const struct summary *summary, const char *event)
{
	PC_FOR_EACH (count, summary->result->counts)
		if (strcmp(count->event->name, event) == 0)
			return range_of(summary, count->value, &count->accuracy,
			                count->details->margin);
	return (struct range){ NAN, NAN };
}

static double value_of(const struct summary *summary, const char *name)
{
	const struct pc_metric *metric = summary_metric(summary, name);

	return metric ? pc_amount_to_double(metric->value) : NAN;
}

/* The counters cover user mode, and also count a runtime's polling, which is not the program's. */
static double cost_of(const struct summary *summary, double share_of_slots)
{
	double work = isnan(summary->work) ? 1 : summary->work;

	return work < 0.5 ? 0
	                  : share_of_slots * work * (1 - fmax(summary->asleep, 0)) *
	                            (1 - fmax(summary->kernel, 0));
}

static const struct limit {
	const char *metric; /* and the finding's cause */
	double least;       /* percent of the slots */
	const char *unless; /* a metric that says more, where the CPU has it */
	const char *title, *slots, *advice;
} limits[] = {
	{ "memory-bound", 30, "", "The program is memory-bound", "waited for caches or memory",
	  "Read data in order, work on blocks that fit the caches, and let each thread first touch "
	  "its own data." },
	{ "core-bound", 40, "", "The program is core-bound",
	  "waited for an execution unit or an earlier result",
	  "Avoid divisions and square roots, and break long chains of dependent operations." },
	{ "backend-bound", 50, "memory-bound", "The program waits in the CPU's back end",
	  "waited for data or for an execution unit",
	  "This CPU cannot tell which. 'pcctl stat -M cache,tlb' shows whether caches miss." },
	{ "branch-mispredicts", 20, "", "The program is branch-bound",
	  "were lost to mispredicted branches", BRANCH_ADVICE },
	{ "machine-clears", 20, "", "The CPU often restarts its pipeline",
	  "were lost to machine clears",
	  "Look for threads that write to the same cache line, and for denormal numbers." },
	{ "bad-speculation", 20, "branch-mispredicts", "The program is probably branch-bound",
	  "were lost to work that was thrown away", BRANCH_ADVICE },
	{ "frontend-bound", 30, "", "The CPU waits for instructions", "had no instruction to start",
	  "Build with profile-guided optimization, and keep the hot loops small." },
};

static struct phrase memory_traffic(const struct summary *summary, const struct limit *limit)
{
	if (strcmp(limit->metric, "memory-bound") != 0 ||
	    isnan(metric_range(summary, "memory-bandwidth").least))
		return (struct phrase){ "" };

	const struct pc_metric *bandwidth = summary_metric(summary, "memory-bandwidth");
	return phrase(" %s %.3g GB/s.",
	              *bandwidth->sockets ? "Its sockets' memory moved" : "Its cores read about",
	              pc_amount_to_double(bandwidth->value));
}

static void find_limit(const struct summary *summary, struct pc_analysis *analysis,
                       const struct limit *limit)
{
	double share = value_of(summary, limit->metric) / 100;
	struct draft_finding finding = { .cause = limit->metric,
		                         .advice = limit->advice,
		                         .cost = cost_of(summary, share) };

	if (!(metric_range(summary, limit->metric).least >= limit->least &&
	      finding.cost >= LEAST_COST) ||
	    !isnan(metric_range(summary, limit->unless).least))
		return;
	finding.title = phrase("%s", limit->title);
	finding.evidence = phrase("%s of the CPU's pipeline slots %s.%s%s", share_text(share).text,
	                          limit->slots, memory_traffic(summary, limit).text,
	                          hottest_function_text(summary).text);
	finding_add(summary, analysis, &finding);
}

/* For a CPU that has no top-down method. */
static void find_mispredictions(const struct summary *summary, struct pc_analysis *analysis)
{
	double rate =
		count_range(summary, "branch-misses").least / count_range(summary, "cycles").most;
	double period = summary_count(summary, "cycles") / summary_count(summary, "branch-misses");
	struct draft_finding finding = { .cause = "branch-mispredicts",
		                         .advice = BRANCH_ADVICE,
		                         .cost = cost_of(summary, MISPREDICTION_CYCLES * rate) };

	if (summary_metric(summary, "bad-speculation") || !(finding.cost >= LEAST_MISPREDICTED))
		return;
	finding.title = phrase("The program is branch-bound");
	finding.evidence =
		phrase("A branch was mispredicted every %.0f cycles. Each costs %d or more.%s",
	               period, MISPREDICTION_CYCLES, hottest_function_text(summary).text);
	finding_add(summary, analysis, &finding);
}

/* Vectors do not speed up code that waits for memory. */
static void find_scalar_code(const struct summary *summary, struct pc_analysis *analysis)
{
	double flops =
		count_range(summary, "fp-ops").least / count_range(summary, "instructions").most;
	bool is_scalar = metric_range(summary, "vectorization").most <= MOST_VECTORIZATION;

	/* The more of its instructions are arithmetic, the more vectors can save, up to a half. */
	double saving = fmin(0.5, LEAST_COST * flops / LEAST_FLOPS);
	struct draft_finding finding = { .cause = "scalar", .cost = cost_of(summary, saving) };

	if (!(is_scalar && flops >= LEAST_FLOPS && finding.cost >= LEAST_COST / 2) ||
	    value_of(summary, "memory-bound") >= 40)
		return;
	finding.title = phrase("The arithmetic is scalar");
	finding.evidence =
		phrase("%s of the floating-point instructions work on vectors, and there are "
	               "at least %.2f operations for each instruction of any kind.%s",
	               share_text(value_of(summary, "vectorization") / 100).text, flops,
	               hottest_function_text(summary).text);
	finding.advice = "Build with -O3 -march=native. gcc's -fopt-info-vec-missed says why a "
			 "loop was not vectorized, and a sum may need '#pragma omp simd "
			 "reduction'.";
	finding_add(summary, analysis, &finding);
}

void findings_add_hardware(const struct summary *summary, struct pc_analysis *analysis)
{
	for (size_t i = 0; i < PC_LENGTH(limits); i++)
		find_limit(summary, analysis, &limits[i]);
	find_mispredictions(summary, analysis);
	find_scalar_code(summary, analysis);
}
