/* The numbers that the figures and the findings of an analysis both rest on. */
#pragma once

#include <math.h>

#include "libclient/results/region_times.h"

struct imbalance {
	double share; /* of the elapsed time, that the slowest takes beyond the mean */
	double slowest_ns, mean_ns; /* of what was compared */
	enum {
		BY_WORK,
		BY_MPI_TIME,
		BY_ELAPSED_TIME
	} basis;      /* with MPI time, the least is slowest */
	size_t count; /* of threads in its team, or of ranks */
	bool varies;  /* it is another thread that is slowest from one region to the next */
	int32_t rank;
	const char *host;
	const struct pc_thread_time *thread;
};

/* What is not known is NAN, which fails every comparison. Shares are from 0 to 1. */
struct summary {
	const struct pc_result *result;
	struct pc_results reports; /* those that have an analysis */
	double elapsed_ns, cpu_ns;
	bool is_of_several_runs;
	bool ranks_ended_alike; /* or else some have done only a part of their work */
	size_t n_hosts, n_ranks, team_size;
	bool has_samples; /* enough of them, in every report, for shares of time to mean something
	                   */

	double cpus_used, cpus_allowed;
	double spare;  /* share of the allowed CPUs' time that the program's own work left over */
	double asleep; /* share of the elapsed time in which no thread was ready to run */
	double queued; /* share of the threads' runnable time that they waited for a CPU */
	double delay;  /* share of the elapsed time that a rank's busiest thread did, at most */
	double kernel; /* share of the CPU time */
	double work;   /* share of the samples that are not in MPI or the OpenMP runtime */

	/* Of the host where they are furthest apart. */
	double runnable_threads, cpus_for_them;

	double serial, mpi; /* shares of the elapsed time, as the mean over the ranks */
	double waiting;     /* share in which a team's threads had no work, for none of the other
	                       reasons */
	bool has_mpi_regions;
	struct imbalance of_threads, of_ranks;

	struct pc_region_times regions;
};

struct summary summary_of(const struct pc_result *result);

/* Why nothing can be concluded, or NULL. */
const char *summary_why_not_telling(const struct summary *summary);

/* NULL unless the result has it, with a value. */
const struct pc_metric *summary_metric(const struct summary *summary, const char *name);

/* NAN unless it was counted, whole or as an estimate. */
double summary_count(const struct summary *summary, const char *event);
