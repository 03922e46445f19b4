/* The parts of a result that only "pcctl analyze" fills. docs/analyze.md describes their JSON. */
#pragma once

#include "libclient/results/amount.h"
#include "libclient/support/arena.h"

/* A value for each interval of a timeline, or no amount. */
struct pc_series {
	const char *name, *unit; /* of a metric, or of an event's rate */
	struct pc_amounts PC_LIST(struct pc_amount) values;
};

struct pc_timeline {
	struct pc_times
		PC_LIST(int64_t) ends_ns; /* of each interval, from the start of the first */
	struct pc_series_list PC_LIST(struct pc_series) series;
};

enum {
	PC_CALL_DEPTH_MAX = 1024,
};

/* A function, as it was reached through one chain of callers. */
struct pc_call {
	int32_t caller;  /* a lower index, or -1 */
	bool is_inlined; /* into that caller */
	const char *function, *file;
	int64_t samples, weight; /* that fell in the function itself */
};

/* A line of source, in one function. */
struct pc_line {
	const char *function, *source;
	int64_t number;
	int64_t self, total; /* the weight in the line itself, and with what it called */
};

/* The sampled stacks of all threads, as a tree. */
struct pc_call_graph {
	const char *event;
	const char *unit; /* of weights: "ns", "" for a count, or that of another tool's profile */
	int64_t lost;     /* samples */
	struct pc_call_list PC_LIST(struct pc_call) calls;
	struct pc_lines
		PC_LIST(struct pc_line) lines; /* only those with some share of the weight */
	struct pc_map *index, *line_index;
};

/* Where one thread's time went. */
struct pc_thread_time {
	int32_t pid, tid;
	int32_t rank; /* or -1 */
	const char *name;

	/* From the scheduler, up to the last look at the thread. */
	int64_t cpu_ns, queued_ns; /* on a CPU, and ready to run but waiting for one */

	/* From samples, which cover user mode. Regions of MPI calls take the samples' place. */
	int64_t work_ns; /* in all but the next two */
	int64_t mpi_ns, openmp_ns;
	int64_t busy_ns; /* its work, with its time in the kernel unless that may be polling */

	/* CPU time, if its process has a team: before or between the team's work, and within it. */
	int64_t serial_ns, team_ns;
};

/* The wall time that the thread took for each second on a CPU, for having to wait for one. */
static inline double pc_thread_slowdown(const struct pc_thread_time *thread)
{
	return thread->cpu_ns ? 1 + (double)thread->queued_ns / (double)thread->cpu_ns : 1;
}

/* After the last look at it, the thread is taken to have been queued as much as before. */
static inline double pc_thread_queued_ns(const struct pc_thread_time *thread)
{
	double sampled_ns = (double)thread->work_ns + (double)thread->openmp_ns;
	double cpu_ns = sampled_ns > (double)thread->cpu_ns ? sampled_ns : (double)thread->cpu_ns;

	return cpu_ns * (pc_thread_slowdown(thread) - 1);
}

/* As "pcctl validate --peak" has measured it. All are 0 if it has not. */
struct pc_peak {
	int64_t cpus;
	double vector_gflops, scalar_gflops, gb_per_s;
};

/* Something that limits the program. */
struct pc_finding {
	const char *cause; /* a fixed word, for scripts */
	const char *title, *evidence, *advice;
	double cost; /* the share of the elapsed time that it accounts for */
};

/* One line of the summary, such as "Serial time", with what there is to say of it. */
struct pc_figure {
	const char *name; /* a fixed word, for scripts */
	struct pc_amount value;
	const char *title, *text;
};

struct pc_analysis {
	/* What was measured. In a merge, all of this stays in its reports. */
	const char *cpu_name, *allowed_cpus;
	double cpu_quota;  /* how many CPUs' time its cgroups may use, or 0 for no limit */
	int64_t kernel_ns; /* of its CPU time */
	struct pc_peak peak;
	struct pc_thread_times PC_LIST(struct pc_thread_time) threads;
	struct pc_call_graph graph;

	/* What follows from that. It is worked out anew whenever it is shown. */
	struct pc_figures PC_LIST(struct pc_figure) figures;
	struct pc_findings PC_LIST(struct pc_finding) findings; /* the dearest first */
	const char *why_no_findings; /* NULL if it is that nothing stands out */
};

/* An empty one, or NULL without memory. */
struct pc_analysis *pc_analysis_new(struct pc_arena *arena);

/* Leaves it alone unless the file is one that "pcctl validate --peak" has kept. */
void pc_peak_from_json(const char *path, struct pc_peak *peak);

/* The index of that call, which is added with no samples if it is new. -1 without memory. */
int32_t pc_call_graph_enter(struct pc_arena *arena, struct pc_call_graph *graph,
                            struct pc_call call);

/* Adds its weights to those of the same line, if that is there already. */
void pc_call_graph_add_line(struct pc_arena *arena, struct pc_call_graph *graph,
                            struct pc_line line);

void pc_call_graph_add(struct pc_arena *arena, struct pc_call_graph *sum,
                       const struct pc_call_graph *graph);

/* The series of that name, which is added if it is new. It has a value for each interval so far.
 * NULL without memory. */
struct pc_series *pc_timeline_series(struct pc_arena *arena, struct pc_timeline *timeline,
                                     const char *name, const char *unit);
