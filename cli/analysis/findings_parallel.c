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

static void find_queueing(const struct summary *summary, struct pc_analysis *analysis)
{
	double excess = 1 - summary->cpus_for_them / summary->runnable_threads;
	struct phrase waited =
		phrase("They waited for a CPU for %s of the time that they were ready to run.",
	               share_text(summary->queued).text);

	if (excess >= LEAST_EXCESS_THREADS)
		finding_add(
			summary, analysis,
			(struct pc_finding){
				"oversubscribed", "There are more threads than CPUs",
				phrase("On average, %.1f threads were ready to run on %g CPU%s. %s",
		                       summary->runnable_threads, summary->cpus_for_them,
		                       summary->cpus_for_them == 1 ? "" : "s", waited.text)
					.text,
				"Start no more threads and ranks than you have CPUs, as with "
				"OMP_NUM_THREADS, or ask "
				"for more CPUs. Check that the launcher does not bind a threaded "
				"rank to one core.",
				excess });
	else if (summary->delay >= LEAST_QUEUED && summary->queued >= LEAST_QUEUED)
		finding_add(summary, analysis,
		            (struct pc_finding){
				    "queued", "Threads had to wait for a CPU",
				    phrase("On average, the CPUs were enough for the threads. %s",
		                           waited.text)
					    .text,
				    "Look for other programs on these CPUs, for threads that are "
				    "bound to the same CPU, "
				    "and for stretches with more threads than CPUs.",
				    summary->delay });
}

/* A team that works and sleeps in short turns seems to be half as much asleep as it is. */
static double share_asleep(const struct summary *summary)
{
	return summary->asleep +
	       (summary->asleep >= LEAST_ASLEEP / 2 ? fmax(summary->waiting, 0) : 0);
}

static void find_sleeping(const struct summary *summary, struct pc_analysis *analysis)
{
	double switches = summary_count(summary, "context-switches");

	if (!(share_asleep(summary) >= LEAST_ASLEEP))
		return;
	finding_add(summary, analysis,
	            (struct pc_finding){
			    "sleeping", "The program mostly sleeps",
			    phrase("No thread was running or ready to run for at least %s of the "
	                           "time (%s).%s",
	                           share_text(summary->asleep).text,
	                           time_of(summary, summary->asleep).text,
	                           switches >= 0 ? phrase(" Threads left their CPU %s times.",
	                                                  human_integer((uint64_t)switches).text)
	                                                   .text
	                                         : "")
				    .text,
			    "Faster code will not help. Find what it waits for, such as files, the "
			    "network, a lock or "
			    "a GPU; 'strace -f -c -w' shows the slow system calls.",
			    share_asleep(summary) });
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

	if (!is_worth_balancing(summary, imbalance))
		return;

	struct phrase evidence =
		imbalance->varies ? phrase("No one thread is slow throughout, but each parallel "
	                                   "region waits for its slowest.")
				  : compared(imbalance, slowest_thread_text(summary), "threads");
	finding_add(summary, analysis,
	            (struct pc_finding){
			    "thread-imbalance",
			    phrase("Threads wait for a slow thread for %s of the run",
	                           share_text(imbalance->share).text)
				    .text,
			    phrase("%s%s", evidence.text, most_uneven_region(summary).text).text,
			    "Share the work out more evenly. In an OpenMP loop, try "
			    "schedule(dynamic) or schedule(guided).",
			    imbalance->share });
}

static void find_slow_rank(const struct summary *summary, struct pc_analysis *analysis)
{
	const struct imbalance *imbalance = &summary->of_ranks;

	if (!is_worth_balancing(summary, imbalance))
		return;
	finding_add(summary, analysis,
	            (struct pc_finding){
			    "rank-imbalance",
			    phrase("Ranks wait for a slow rank for %s of the run",
	                           share_text(imbalance->share).text)
				    .text,
			    phrase("%s%s",
	                           compared(imbalance, slowest_rank_text(summary), "ranks").text,
	                           most_uneven_region(summary).text)
				    .text,
			    "Divide the problem more evenly, and see whether that rank alone reads "
			    "or writes files. "
			    "If its share is no larger, suspect its node or its binding.",
			    imbalance->share });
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
	double region_ns = mean_region_ns(summary);
	struct phrase evidence = phrase("In that time a team's threads slept or spun, and neither "
	                                "a serial part nor one slow thread explains it.");

	if (!(summary->waiting >= LEAST_WAITING && summary->queued < LITTLE_QUEUEING) ||
	    share_asleep(summary) >= LEAST_ASLEEP)
		return;
	if (region_ns > 0)
		evidence = phrase("%s A parallel region takes %s on average.", evidence.text,
		                  human_duration(region_ns).text);
	finding_add(summary, analysis,
	            (struct pc_finding){
			    "waiting",
			    phrase("Threads have no work for %s of the run",
	                           share_text(summary->waiting).text)
				    .text,
			    evidence.text,
			    region_ns < SHORT_REGION_NS
				    ? "Starting a region costs about as much as its work. Make an "
				      "outer loop parallel, or give small loops an 'if' clause."
				    : "Look for locks, for critical and single sections, for input "
				      "and output, and for steps at which another thread is slow "
				      "each time.",
			    summary->waiting });
}

static void find_serial(const struct summary *summary, struct pc_analysis *analysis)
{
	if (!(summary->serial >= LEAST_SERIAL))
		return;
	finding_add(
		summary, analysis,
		(struct pc_finding){
			"serial",
			phrase("%s of the run is serial", share_text(summary->serial).text).text,
			phrase("The main thread worked alone for %s, outside the parallel parts. "
	                       "So no number of "
	                       "threads can make the run more than %.1f times as fast.",
	                       time_of(summary, summary->serial).text, 1 / summary->serial)
				.text,
			"Make that part parallel, or shorter. 'pcctl record' and 'pcctl report "
			"--per-thread' show "
			"the functions that only the main thread runs.",
			summary->serial });
}

/* Waiting for a slow rank or thread, or for one that has no CPU, is in MPI but is not its fault. */
static void find_communication(const struct summary *summary, struct pc_analysis *analysis)
{
	double waiting = fmax(summary->of_ranks.share, 0) + fmax(summary->of_threads.share, 0);
	const char *at_least = summary->has_mpi_regions ? "" : "at least ";

	if (!(summary->mpi - waiting >= LEAST_MPI && summary->queued < LITTLE_QUEUEING))
		return;
	finding_add(
		summary, analysis,
		(struct pc_finding){
			"mpi",
			phrase("MPI takes %s%s of the run", at_least, share_text(summary->mpi).text)
				.text,
			phrase("A rank spent %s%s in MPI on average. Ranks that are slow "
	                       "throughout explain only %s of that. "
	                       "The rest is messages, or waiting for another rank at each step.",
	                       at_least, time_of(summary, summary->mpi).text,
	                       time_of(summary, waiting).text)
				.text,
			summary->has_mpi_regions ? "If the longest calls above are few, balance "
						   "each step. If they are many, send fewer and "
						   "larger messages, or give each rank more work."
						 : "Run again with --regions openmp,mpi to see "
						   "which calls take the time.",
			summary->mpi - waiting });
}

/* A runtime that polls by yielding is in the kernel too. */
static void find_kernel_time(const struct summary *summary, struct pc_analysis *analysis)
{
	double cost = summary->kernel * (1 - summary->asleep);
	double faults = summary_count(summary, "page-faults"),
	       switches = summary_count(summary, "context-switches");

	if (!(cost >= LEAST_KERNEL && faults >= 0 && switches >= 0) || summary->work < 0.9)
		return;
	finding_add(
		summary, analysis,
		(struct pc_finding){
			"kernel",
			phrase("The kernel takes %s of the CPU time",
	                       share_text(summary->kernel).text)
				.text,
			phrase("The program had %s page faults and %s context switches.",
	                       human_integer((uint64_t)faults).text,
	                       human_integer((uint64_t)switches).text)
				.text,
			"If the page faults are many, reuse memory instead of freeing it, or use "
			"huge pages. "
			"Otherwise make fewer and larger system calls; 'strace -f -c' counts them.",
			cost });
}

void findings_add_parallel(const struct summary *summary, struct pc_analysis *analysis)
{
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
