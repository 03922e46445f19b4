/*
 * The one model of what was counted. docs/results.md describes the same things as JSON.
 *
 * Readers fill these structs from the daemon's replies (requests/), from region tables
 * (from_region_shm.c) and from saved files (from_json.c). The other files of this folder compute on
 * them, and writers (to_json.c, cli/output/) only print them.
 *
 * All of a result lives in one arena. Its texts are valid UTF-8, and are empty rather than NULL
 * where there is nothing to say. Texts, events, formulas and paths are interned, so within an arena
 * they can be compared by address.
 */
#pragma once

#include <pcclient.h>

#include "libclient/results/amount.h"
#include "libclient/results/analysis.h"
#include "libclient/support/arena.h"

enum {
	PC_DOCUMENT_VERSION = 1,
	PC_UNKNOWN = -1, /* for a rank, an exit status or a row */
};

struct pc_texts PC_LIST(const char *);

/* How far a value can be trusted. */
struct pc_accuracy {
	enum pc_status status;
	double coverage;
	const char *reason;
};

/* How an amount varies between threads or ranks. All three are no amount if none has it. */
struct pc_spread {
	struct pc_amount min, median, max;
};

struct pc_event {
	const char *name, *mode, *unit;
};

/* What the many counts of threads' regions lack, and so is kept apart. */
struct pc_count_details {
	double margin;                   /* of an estimate, or 0 */
	struct pc_amount stddev;         /* between runs */
	struct pc_spread spread;         /* between ranks */
	uint64_t enabled_ns, running_ns; /* never from a file */
	const char *sockets; /* such as "0-1", if it is theirs and not the target's; or NULL */
};

struct pc_count {
	const struct pc_event *event;
	struct pc_amount value;    /* in the event's unit; no amount if it was not counted */
	struct pc_amount min, max; /* of one call of a region */
	struct pc_accuracy accuracy;
	const struct pc_count_details *details; /* never NULL */
};

/* As Metric in pcd.proto. With neither a text nor a numerator, it has no value. */
struct pc_formula {
	const char *name, *unit, *parent;
	const char *text; /* or else empty, and it is scale * numerator / denominator */
	const char *numerator, *denominator;
	double scale;
	size_t n_rows;
	const int32_t *rows;        /* indexes of counts */
	const struct pc_expr *expr; /* what interning makes of it */
};

struct pc_metric {
	const struct pc_formula *formula;
	struct pc_amount value;
	struct pc_accuracy accuracy;
	double margin;
	const char *sockets;     /* whose counts it rests on, or empty */
	struct pc_amount stddev; /* over several runs, if it has a value in each */
	struct pc_spread spread; /* between ranks */
};

struct pc_counts PC_LIST(struct pc_count);
struct pc_metrics PC_LIST(struct pc_metric);
struct pc_formulas PC_LIST(const struct pc_formula *);

/* The calls of a region. Only those that finished are timed and counted. */
struct pc_calls {
	int64_t finished, open;
	int64_t abandoned; /* they were open when a region around them ended */
	struct pc_amount wall_ns, wall_min_ns, wall_max_ns;
	struct pc_amount longest_ns; /* the wall time of the one thread that has most */
	int64_t open_ns;             /* how long the open calls had run, where that is known */
};

/*
 * How evenly threads shared a region. A thread's work is its time there, less its time in the MPI
 * calls and OpenMP barriers inside, where the fast ones wait for the slow.
 */
struct pc_balance {
	int64_t threads; /* 0 if it is unknown */
	int64_t work_ns, most_work_ns;
	int32_t slowest_pid, slowest_tid, slowest_rank; /* of the one that has the most */
};

/* What a launcher has told a process. It is interned. */
struct pc_launch {
	const char *job;
	int64_t rank;
};

/* One thread's, CPU's or rank's part of a result or of a region. */
struct pc_share {
	int32_t id;  /* a tid, which is 0 for several threads; a CPU; or an index into reports */
	int32_t pid; /* of a thread, or 0 */
	const char *name;               /* of a thread, or NULL */
	const struct pc_launch *launch; /* of a thread's process; NULL if it is the result's */
	struct pc_calls calls;          /* of a region */
	struct pc_balance balance;      /* of a rank's region */
	struct pc_amount self_ns;       /* likewise */
	struct pc_counts counts;
	struct pc_metrics metrics;
};

struct pc_shares PC_LIST(struct pc_share *);

struct pc_path {
	const struct pc_path *parent; /* NULL for an outermost region */
	const char *name;
	uint32_t depth; /* from 1 */
	uint32_t is_phase;
};

struct pc_region {
	const struct pc_path *path;
	struct pc_calls calls;
	struct pc_counts counts;
	struct pc_metrics metrics;
	struct pc_shares shares;         /* its threads, or in a merge its ranks */
	struct pc_spread wall_spread_ns; /* between ranks */
	struct pc_amount wall_stddev_ns, longest_stddev_ns; /* between runs */
	struct pc_balance balance;
	struct pc_amount
		self_ns; /* of a sum by name, where the regions inside are no longer known */
};

/* How often something of this name happened. */
struct pc_named_count {
	const char *name;
	int64_t count;
};

struct pc_named_counts PC_LIST(struct pc_named_count);

/* What was counted. */
struct pc_target_info {
	enum pc_target kind;
	bool is_known;
	struct pc_pids PC_LIST(int32_t) pids; /* or a thread's one id */
	const char *cgroup, *job, *cpus;
};

enum pc_breakdown {
	PC_IN_TOTAL,
	PC_PER_THREAD,
	PC_PER_CPU,
};

struct pc_result {
	struct pc_arena *arena;

	/* Where it is from. A merge has those that its reports agree on. */
	const char *host, *program, *job;
	int32_t rank;
	uint64_t session; /* or 0 */
	const char *name; /* the session's */
	struct pc_target_info target;
	int64_t started_ms; /* since 1970, or 0 */
	int64_t elapsed_ns;
	struct pc_amount elapsed_stddev_ns; /* between runs */
	struct pc_spread elapsed_spread_ns; /* between ranks */
	bool has_ended;

	struct pc_counts counts;
	struct pc_metrics metrics;
	struct pc_formulas formulas; /* of those metrics; from a file, also its regions' ratios */
	enum pc_breakdown breakdown;
	struct pc_shares shares;

	struct pc_regions PC_LIST(struct pc_region) regions; /* parents first */
	struct pc_formulas region_formulas; /* a file leaves it empty if all are ratios */
	bool ran_in_turn; /* its processes did, one after the other, as those of a script do */
	struct pc_named_counts unmatched_ends, dropped;
	struct pc_texts notes;

	/* From "pcctl stat". */
	struct pc_texts command;
	const char *label; /* the user's, to tell the runs of a sweep apart */
	int32_t exit_status;
	int32_t signal; /* that the command died of, or 0 */
	bool dumped_core;
	bool is_command_a_timer; /* other processes were counted, for as long as it ran */
	int64_t runs;            /* that it is the mean of, or 0 */
	int64_t time_ns;         /* when its interval ended, or 0 */

	struct pc_timeline timeline;  /* from "pcctl analyze", or from a series of intervals */
	struct pc_analysis *analysis; /* from "pcctl analyze", or else NULL */

	/* From the watches of a job. */
	struct pc_texts watches;
	const char *user;
	int64_t uid; /* of its owner, or PC_UNKNOWN */
	int64_t missed_ns;
	int64_t ended_ms;           /* since 1970, or 0 */
	int64_t job_nodes;          /* how many the scheduler gave it, or 0 */
	int64_t job_restarts;       /* how often it had been requeued, or PC_UNKNOWN */
	struct pc_counts usage;     /* see job_usage.h */
	uint32_t job_run, job_runs; /* its place, from 1, among the runs being shown; never saved */

	/* From a file. */
	const char *file;
	bool is_among_others;       /* the file has several documents */
	const char *merged_in;      /* the saved merge that it was taken from, or NULL */
	struct pc_texts other_keys; /* each unknown key, and then its value as JSON */

	/* A merge's inputs. Their regions are not here, but in the shares of its own regions. */
	struct pc_results PC_LIST(struct pc_result *) reports;
	struct pc_texts warnings; /* those of its notes that merging has just added */
	bool is_only_named;       /* a report in a merge that did not keep its reports' counts */
	bool is_lost;             /* a report whose file is empty, so that only its rank is known */
	const struct pc_share *busiest_thread; /* all that a report keeps of its shares, or NULL */
};

/* An empty one, or NULL without memory. */
struct pc_result *pc_result_new(struct pc_arena *arena);

/* The same, with this machine as its host. */
struct pc_result *pc_result_new_here(struct pc_arena *arena);

/* For a result whose counting has gone on until about now. */
void pc_result_set_elapsed(struct pc_result *result, uint64_t elapsed_ns);

static inline bool pc_result_is_merge(const struct pc_result *result)
{
	return result->reports.size != 0;
}

static inline double pc_result_ended_ms(const struct pc_result *result)
{
	return (double)result->started_ms + (double)result->elapsed_ns / PC_NS_PER_MS;
}

static inline int32_t pc_thread_rank(const struct pc_result *result, const struct pc_share *thread)
{
	return thread->launch ? (int32_t)thread->launch->rank : result->rank;
}

/* How long both were counting. If a start is unknown, it is as long as it can have been. */
double pc_results_common_ms(const struct pc_result *a, const struct pc_result *b);

/* Gives the result those of the host, program, job and rank that all of the parts agree on. */
void pc_result_take_common_origin(struct pc_result *result, struct pc_results parts);

/* Each distinct note of the parts, in their order. */
struct pc_texts pc_notes_of_all(struct pc_arena *arena, struct pc_results parts);

/* NULL without memory. */
const struct pc_path *pc_path_child(struct pc_arena *arena, const struct pc_path *parent,
                                    const char *name, bool is_phase);

/* NULL for a process that has neither a job nor a rank, and without memory. */
const struct pc_launch *pc_launch_intern(struct pc_arena *arena, const char *job, int32_t rank);

const char *pc_status_name(enum pc_status status);
const char *pc_target_kind_name(const struct pc_target_info *target);
