#include "cli/analysis/parallelism.h"

#include <sys/param.h>

#include "libclient/results/region_balance.h"

struct process {
	const struct pc_result *report;
	int32_t rank;
	double work_ns, mpi_ns; /* of all threads, and of the one that has most */
	double serial_ns, serial_cpu_ns;
	const struct pc_thread_time *busiest; /* by its work */
	const struct pc_thread_time *slowest; /* in its team */
	double team_ns;
	double useful_ns,
		excess_ns; /* wall time: of a mean member, and of the slowest beyond that */
	size_t team_size;
};

struct processes PC_LIST(struct process);

static void add_thread(struct process *process, const struct pc_thread_time *thread)
{
	process->rank = thread->rank != PC_UNKNOWN ? thread->rank : process->report->rank;
	process->work_ns += (double)thread->work_ns;
	process->mpi_ns = MAX(process->mpi_ns, (double)thread->mpi_ns);
	process->serial_ns += (double)thread->serial_ns * pc_thread_slowdown(thread);
	process->serial_cpu_ns += (double)thread->serial_ns;
	process->team_ns += (double)thread->team_ns;
	process->team_size += thread->team_ns > 0;
	if (thread->team_ns)
		process->useful_ns += MAX(0, (double)thread->busy_ns - (double)thread->serial_ns) *
		                      pc_thread_slowdown(thread);
	if (!process->busiest || thread->work_ns > process->busiest->work_ns ||
	    (process->work_ns == 0 && thread->cpu_ns > process->busiest->cpu_ns))
		process->busiest = thread;
	if (!process->slowest || thread->team_ns > process->slowest->team_ns)
		process->slowest = thread;
}

static void finish_process(struct process *process)
{
	if (!process->team_size)
		return;
	process->useful_ns /= (double)process->team_size;
	process->excess_ns = ((double)process->slowest->team_ns -
	                      process->team_ns / (double)process->team_size) *
	                     pc_thread_slowdown(process->slowest);
}

/* The sum has the team of the process that was less even. */
static struct process sum_in_turn(struct process a, struct process b)
{
	struct process sum = b.excess_ns > a.excess_ns || !a.team_size ? b : a;

	sum.busiest = b.work_ns > a.work_ns ? b.busiest : a.busiest;
	sum.work_ns = a.work_ns + b.work_ns;
	sum.mpi_ns = a.mpi_ns + b.mpi_ns;
	sum.serial_ns = a.serial_ns + b.serial_ns;
	sum.serial_cpu_ns = a.serial_cpu_ns + b.serial_cpu_ns;
	sum.useful_ns = a.useful_ns + b.useful_ns;
	sum.excess_ns = a.excess_ns + b.excess_ns;
	return sum;
}

/* A rank is its busiest process, and not the script or the launcher that has started that. */
static void keep_if_busiest(struct pc_arena *scratch, struct pc_map **numbers,
                            struct processes *ranks, struct process process)
{
	intptr_t key[] = { (intptr_t)process.report, process.rank };
	void **number = pc_map_value(scratch, numbers, key, sizeof(key)); /* index + 1 */

	if (!number)
		return;
	finish_process(&process);
	if (!*number) {
		PC_APPEND(scratch, *ranks, process);
		*number = (void *)(uintptr_t)(scratch->has_failed ? 0 : ranks->size);
		return;
	}

	struct process *known = &ranks->items[(uintptr_t)*number - 1];
	if (process.report->ran_in_turn)
		*known = sum_in_turn(*known, process);
	else if (process.work_ns + process.mpi_ns > known->work_ns + known->mpi_ns)
		*known = process;
}

/* The threads of one process are neighbours in a report. */
static struct processes list_ranks(const struct summary *summary, struct pc_arena *scratch)
{
	struct processes ranks = { 0 };
	struct pc_map *numbers = NULL;

	PC_FOR_EACH (report, summary->reports) {
		struct pc_thread_times threads = (*report)->analysis->threads;
		struct process process = { .report = *report };
		bool has_ranks = false;

		/* A rank that was past the quota of profiles would look idle. */
		if (summary->has_samples && !*(*report)->analysis->graph.event)
			continue;
		PC_FOR_EACH (thread, threads)
			has_ranks |= thread->rank != PC_UNKNOWN;
		PC_FOR_EACH (thread, threads) {
			add_thread(&process, thread);
			if (thread + 1 < threads.items + threads.size &&
			    thread[1].pid == thread->pid)
				continue;
			if (!has_ranks || thread->rank != PC_UNKNOWN)
				keep_if_busiest(scratch, &numbers, &ranks, process);
			process = (struct process){ .report = *report };
		}
	}
	return ranks;
}

static struct imbalance imbalance_of_teams(const struct summary *summary, struct processes ranks)
{
	struct imbalance worst = { .share = NAN };
	double sum_ns = 0, most_ns = -1;

	PC_FOR_EACH (rank, ranks) {
		if (rank->team_size < 2)
			continue;

		double slowest_ns = (double)rank->slowest->team_ns;
		double mean_ns = rank->team_ns / (double)rank->team_size;
		double ns = rank->excess_ns;
		sum_ns += ns;
		if (ns > most_ns)
			worst = (struct imbalance){ .slowest_ns = slowest_ns,
				                    .mean_ns = mean_ns,
				                    .count = rank->team_size,
				                    .rank = rank->rank,
				                    .host = rank->report->host,
				                    .thread = rank->slowest };
		most_ns = MAX(most_ns, ns);
	}

	/* One slow thread holds up every rank that talks to its own. */
	if (most_ns >= 0)
		worst.share =
			(summary->mpi > 0 ? most_ns : sum_ns / ranks.size) / summary->elapsed_ns;
	return worst;
}

/* In a sum over regions, one thread's excess here does not make up for another's there. */
static double imbalance_of_parallel_regions(const struct summary *summary)
{
	double ns = 0;

	PC_FOR_EACH (time, summary->regions) {
		const struct pc_region *region = time->region;

		if (!pc_region_is_openmp(region->path) ||
		    (time->parent && pc_region_is_openmp(time->parent->region->path)))
			continue;
		if (summary->n_ranks == 1)
			ns += time->imbalance_ns;
		for (size_t i = 0; pc_result_is_merge(summary->result) && i < region->shares.size;
		     i++)
			ns += pc_balance_excess_ns(&region->shares.items[i]->balance) /
			      (double)summary->n_ranks;
	}
	return ns / summary->elapsed_ns;
}

static double measure_of(const struct process *rank, int basis)
{
	if (basis == BY_MPI_TIME)
		return -rank->mpi_ns;
	if (basis == BY_ELAPSED_TIME)
		return (double)rank->report->elapsed_ns;
	return rank->team_size ? rank->serial_cpu_ns + rank->team_ns / (double)rank->team_size
	                       : (double)rank->busiest->work_ns;
}

static struct imbalance compare_ranks(const struct summary *summary, struct processes ranks,
                                      int basis)
{
	const struct process *slowest = ranks.items;
	double sum = 0;

	PC_FOR_EACH (rank, ranks) {
		sum += measure_of(rank, basis);
		if (measure_of(rank, basis) > measure_of(slowest, basis))
			slowest = rank;
	}

	double most = measure_of(slowest, basis), mean = sum / ranks.size;
	double slowdown = basis == BY_WORK ? pc_thread_slowdown(slowest->busiest) : 1;
	return (struct imbalance){ .share = (most - mean) * slowdown / summary->elapsed_ns,
		                   .slowest_ns = fabs(most),
		                   .mean_ns = fabs(mean),
		                   .basis = basis,
		                   .count = ranks.size,
		                   .rank = slowest->rank,
		                   .host = slowest->report->host,
		                   .thread = slowest->busiest };
}

/* A rank can also be slow for sleeping or for reading files, which only the others' waiting shows.
 */
static struct imbalance imbalance_of_ranks(const struct summary *summary, struct processes ranks)
{
	struct imbalance worst = { .share = NAN };

	for (int basis = BY_WORK; ranks.size > 1 && basis <= BY_ELAPSED_TIME; basis++) {
		bool is_telling =
			basis == BY_WORK ? summary->has_samples : summary->queued < LITTLE_QUEUEING;
		struct imbalance imbalance = compare_ranks(summary, ranks, basis);

		/* Work explains best, so another measure must show much more. */
		if (is_telling &&
		    (isnan(worst.share) || imbalance.share > 1.5 * worst.share + 0.02))
			worst = imbalance;
	}
	return worst;
}

/* What is left of the run, once everything that has a name of its own is taken away. */
static double unexplained_waiting(const struct summary *summary, struct processes ranks)
{
	double useful_ns = 0;

	PC_FOR_EACH (rank, ranks)
		useful_ns += rank->team_size > 1 ? rank->useful_ns : NAN;
	return 1 - useful_ns / ranks.size / summary->elapsed_ns - summary->serial -
	       summary->asleep - summary->of_threads.share -
	       fmax(fmax(summary->mpi, summary->of_ranks.share), 0);
}

void parallelism_sum_up(struct summary *summary, struct pc_arena *scratch)
{
	struct processes ranks = list_ranks(summary, scratch);
	double serial_ns = 0, mpi_ns = 0, all_ns = summary->elapsed_ns * ranks.size;

	summary->n_ranks = MAX(ranks.size, summary->reports.size);
	PC_FOR_EACH (rank, ranks) {
		summary->team_size = MAX(summary->team_size, rank->team_size);
		summary->delay = MAX(summary->delay, MIN(1, pc_thread_queued_ns(rank->busiest) /
		                                                    summary->elapsed_ns));
		serial_ns += rank->serial_ns;
		mpi_ns += rank->mpi_ns *
		          (summary->has_mpi_regions ? 1 : pc_thread_slowdown(rank->busiest));
	}
	summary->serial = summary->has_samples && (summary->team_size || serial_ns > 0)
	                          ? MIN(1, serial_ns / all_ns)
	                          : NAN;
	summary->mpi = (summary->has_samples || summary->has_mpi_regions) && mpi_ns > 0
	                       ? MIN(1, mpi_ns / all_ns)
	                       : NAN;
	summary->of_ranks = imbalance_of_ranks(summary, ranks);
	summary->of_threads = imbalance_of_teams(summary, ranks);

	double by_region = imbalance_of_parallel_regions(summary);
	if (summary->queued < LITTLE_QUEUEING && by_region > summary->of_threads.share) {
		summary->of_threads.varies = by_region > 2 * summary->of_threads.share;
		summary->of_threads.share = by_region;
	}
	summary->waiting = unexplained_waiting(summary, ranks);
	summary->waiting = summary->waiting < 0 ? 0 : summary->waiting;
}
