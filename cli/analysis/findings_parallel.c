/* Findings on how a program uses its CPUs. They need no hardware counter. */
#include "cli/analysis/findings.h"
#include "cli/analysis/parallelism.h"
#include "cli/output/human.h"
#include "libclient/results/region_balance.h"

/* The least share at which each is worth the reader's time. */
#define LEAST_IMBALANCE 0.15
#define LEAST_SPARE 0.1
#define LEAST_SERIAL 0.2
#define LEAST_MPI 0.15
#define LEAST_EXCESS_THREADS 0.2
#define LEAST_QUEUED 0.3
#define LEAST_KERNEL 0.4
#define LEAST_WAITING 0.25
#define SHORT_REGION_NS 20000
#define LEAST_ASLEEP 0.5

static struct phrase time_of(const struct summary *summary, double share)
{
	return human_duration(share * summary->elapsed_ns);
}

static struct phrase queueing_text(const struct summary *summary)
{
	return phrase("They waited for a CPU for %s of the time that they were ready to run.",
	              share_text(summary->queued).text);
}

/* The share of the runnable threads for which there was no CPU. */
static double excess_threads(const struct summary *summary)
{
	return 1 - summary->cpus_for_them / summary->runnable_threads;
}

static void find_oversubscription(const struct summary *summary, struct pc_analysis *analysis)
{
	struct draft_finding finding = { .cause = "oversubscribed",
		                         .cost = excess_threads(summary) };

	if (!(finding.cost >= LEAST_EXCESS_THREADS))
		return;
	finding.title = phrase("There are more threads than CPUs");
	finding.evidence =
		phrase("On average, %.1f threads were ready to run on %g CPU%s. %s",
	               summary->runnable_threads, summary->cpus_for_them,
	               summary->cpus_for_them == 1 ? "" : "s", queueing_text(summary).text);
	finding.advice = "Start no more threads and ranks than you have CPUs, as with "
			 "OMP_NUM_THREADS, or ask for more CPUs. Check that the launcher does not "
			 "bind a threaded rank to one core.";
	finding_add(summary, analysis, &finding);
}

static void find_queueing(const struct summary *summary, struct pc_analysis *analysis)
{
	struct draft_finding finding = { .cause = "queued", .cost = summary->delay };

	if (!(finding.cost >= LEAST_QUEUED && summary->queued >= LEAST_QUEUED) ||
	    excess_threads(summary) >= LEAST_EXCESS_THREADS)
		return;
	finding.title = phrase("Threads had to wait for a CPU");
	finding.evidence = phrase("On average, the CPUs were enough for the threads. %s",
	                          queueing_text(summary).text);
	finding.advice = "Look for other programs on these CPUs, for threads that are bound to the"
			 " same CPU, and for stretches with more threads than CPUs.";
	finding_add(summary, analysis, &finding);
}

/* A team that works and sleeps in short turns seems to be half as much asleep as it is. */
static double share_asleep(const struct summary *summary)
{
	return summary->asleep +
	       (summary->asleep >= LEAST_ASLEEP / 2 ? fmax(summary->waiting, 0) : 0);
}

static void find_sleeping(const struct summary *summary, struct pc_analysis *analysis)
{
	struct draft_finding finding = { .cause = "sleeping", .cost = share_asleep(summary) };

	if (!(finding.cost >= LEAST_ASLEEP))
		return;
	finding.title = phrase("The program mostly sleeps");
	finding.evidence =
		phrase("No thread was running or ready to run for at least %s (%s).",
	               time_of(summary, summary->asleep).text, share_text(summary->asleep).text);
	finding.advice = "Faster code will not help. Find what it waits for, such as files, the "
			 "network, a lock or a GPU; 'strace -f -c -w' shows the slow system calls.";
	finding_add(summary, analysis, &finding);
}

static struct phrase most_uneven_region(const struct summary *summary)
{
	const struct pc_region_time *worst = NULL;

	/* A region inside another says more, if it has nearly all of that one's imbalance. */
	PC_FOR_EACH (time, summary->regions)
		if (!worst ||
		    time->imbalance_ns > worst->imbalance_ns * (time->parent == worst ? 0.9 : 1))
			worst = time;
	if (!worst || worst->imbalance_ns < LEAST_IMBALANCE / 3 * summary->elapsed_ns)
		return (struct phrase){ "" };
	return phrase(" The most uneven region is '%.80s'.", worst->region->path->name);
}

static struct phrase compared(const struct imbalance *imbalance, struct phrase who,
                              const char *kind)
{
	static const char *const verbs[] = { "worked for", "was in MPI for only", "ran for" };

	return phrase("Of %zu %s, %s %s %s, against a mean of %s.", imbalance->count, kind,
	              who.text, verbs[imbalance->basis], human_duration(imbalance->slowest_ns).text,
	              human_duration(imbalance->mean_ns).text);
}

/* Where the CPUs have work all the time, another division of it saves nothing. */
static bool is_worth_balancing(const struct summary *summary, const struct imbalance *imbalance)
{
	return imbalance->share >= LEAST_IMBALANCE && !(summary->spare < LEAST_SPARE);
}

static void find_slow_thread(const struct summary *summary, struct pc_analysis *analysis)
{
	const struct imbalance *imbalance = &summary->of_threads;
	struct draft_finding finding = { .cause = "thread-imbalance", .cost = imbalance->share };

	if (!is_worth_balancing(summary, imbalance))
		return;
	finding.title = phrase("Threads wait for a slow thread for %s of the run",
	                       share_text(finding.cost).text);
	if (imbalance->varies)
		finding.evidence = phrase("Each parallel region waits for another thread.");
	else
		finding.evidence = compared(imbalance, slowest_thread_text(summary), "threads");
	finding.evidence = phrase("%s%s", finding.evidence.text, most_uneven_region(summary).text);
	finding.advice = "Share the work out more evenly. In an OpenMP loop, try schedule(dynamic)"
			 " or schedule(guided).";
	finding_add(summary, analysis, &finding);
}

static void find_slow_rank(const struct summary *summary, struct pc_analysis *analysis)
{
	const struct imbalance *imbalance = &summary->of_ranks;
	struct draft_finding finding = { .cause = "rank-imbalance", .cost = imbalance->share };

	if (!is_worth_balancing(summary, imbalance))
		return;
	finding.title = phrase("Ranks wait for a slow rank for %s of the run",
	                       share_text(finding.cost).text);
	finding.evidence = compared(imbalance, slowest_rank_text(summary), "ranks");
	finding.evidence = phrase("%s%s", finding.evidence.text, most_uneven_region(summary).text);
	finding.advice = "Divide the problem more evenly, and see whether that rank alone reads or"
			 " writes files. If its share is no larger, suspect its node or its "
			 "binding.";
	finding_add(summary, analysis, &finding);
}

/* Of one thread's call. NAN if the program has no parallel regions. */
static double mean_region_ns(const struct summary *summary)
{
	double ns = 0, calls = 0;

	PC_FOR_EACH (region, summary->result->regions) {
		ns += pc_region_is_openmp(region->path) ? pc_amount_to_double(region->calls.wall_ns)
		                                        : 0;
		calls += pc_region_is_openmp(region->path) ? (double)region->calls.finished : 0;
	}
	return ns / calls;
}

static void find_waiting(const struct summary *summary, struct pc_analysis *analysis)
{
	struct draft_finding finding = { .cause = "waiting", .cost = summary->waiting };
	double region_ns = mean_region_ns(summary);

	if (!(finding.cost >= LEAST_WAITING && summary->queued < LITTLE_QUEUEING) ||
	    share_asleep(summary) >= LEAST_ASLEEP)
		return;
	finding.title =
		phrase("Threads have no work for %s of the run", share_text(finding.cost).text);
	finding.evidence = phrase("In that time a team's threads slept or spun, and neither a "
	                          "serial part nor one slow thread explains it.");
	if (region_ns > 0)
		finding.evidence = phrase("%s A parallel region takes %s on average.",
		                          finding.evidence.text, human_duration(region_ns).text);
	if (region_ns < SHORT_REGION_NS)
		finding.advice = "Starting a region costs about as much as its work. Make an outer "
				 "loop parallel, or give small loops an 'if' clause.";
	else
		finding.advice = "Look for locks, for critical and single sections, for input and "
				 "output, and for steps at which another thread is slow each time.";
	finding_add(summary, analysis, &finding);
}

static void find_serial(const struct summary *summary, struct pc_analysis *analysis)
{
	struct draft_finding finding = { .cause = "serial", .cost = summary->serial };

	if (!(finding.cost >= LEAST_SERIAL))
		return;
	finding.title = phrase("%s of the run is serial", share_text(finding.cost).text);
	finding.evidence =
		phrase("The main thread worked alone for %s, outside the parallel parts. "
	               "So no number of threads can make the run more than %.1f times as "
	               "fast.",
	               time_of(summary, finding.cost).text, 1 / finding.cost);
	finding.advice = "Make that part parallel, or shorter. 'pcctl record' and 'pcctl report "
			 "--per-thread' show the functions that only the main thread runs.";
	finding_add(summary, analysis, &finding);
}

/* Waiting for a slow rank or thread, or for one that has no CPU, is in MPI but is not its fault. */
static void find_communication(const struct summary *summary, struct pc_analysis *analysis)
{
	double waiting = fmax(summary->of_ranks.share, 0) + fmax(summary->of_threads.share, 0);
	struct draft_finding finding = { .cause = "mpi", .cost = summary->mpi - waiting };
	const char *at_least = summary->has_mpi_regions ? "" : "at least ";

	if (!(finding.cost >= LEAST_MPI && summary->queued < LITTLE_QUEUEING))
		return;
	finding.title =
		phrase("MPI takes %s%s of the run", at_least, share_text(summary->mpi).text);
	finding.evidence = phrase("A rank spent %s%s in MPI on average. Ranks that are slow "
	                          "throughout explain only %s of that. The rest is messages, or "
	                          "waiting for another rank at each step.",
	                          at_least, time_of(summary, summary->mpi).text,
	                          time_of(summary, waiting).text);
	if (summary->has_mpi_regions)
		finding.advice = "If the longest calls above are few, balance each step. If they "
				 "are many, send fewer and larger messages.";
	else
		finding.advice = "Run again with --regions openmp,mpi to see which calls are slow.";
	finding_add(summary, analysis, &finding);
}

/* A runtime that polls by yielding is in the kernel too. */
static void find_kernel_time(const struct summary *summary, struct pc_analysis *analysis)
{
	struct draft_finding finding = { .cause = "kernel",
		                         .cost = summary->kernel * (1 - summary->asleep) };
	double faults = summary_count(summary, "page-faults");
	double switches = summary_count(summary, "context-switches");

	if (!(finding.cost >= LEAST_KERNEL && faults >= 0 && switches >= 0) || summary->work < 0.9)
		return;
	finding.title =
		phrase("The kernel takes %s of the CPU time", share_text(summary->kernel).text);
	finding.evidence = phrase("The program had %.0f page faults and %.0f context switches.",
	                          faults, switches);
	finding.advice = "If the page faults are many, reuse memory instead of freeing it, or use "
			 "huge pages. Otherwise make fewer and larger system calls; 'strace -f -c'"
			 " counts them.";
	finding_add(summary, analysis, &finding);
}

void findings_add_parallel(const struct summary *summary, struct pc_analysis *analysis)
{
	find_oversubscription(summary, analysis);
	find_queueing(summary, analysis);
	find_sleeping(summary, analysis);
	find_slow_thread(summary, analysis);
	find_serial(summary, analysis);
	find_waiting(summary, analysis);
	find_kernel_time(summary, analysis);
	if (!summary->ranks_ended_alike)
		return;
	find_slow_rank(summary, analysis);
	find_communication(summary, analysis);
}
