/* Fetching what the watches have counted. pcd.proto describes each field. */
#pragma once

#include "libclient/requests/channel.h"
#include "libclient/results/result.h"

struct pc_watch {
	const char *name, *cgroups, *cpus, *events;
	const char *missing_events; /* a note on those that this machine cannot count */
	struct pc_formulas formulas;
	uint64_t export_finished_ns;

	/* For monitors only. */
	uint64_t counting, finished, refused, refusals;
	const char *problem;
};

enum pc_watch_state {
	PC_WATCH_COUNTING,
	PC_WATCH_FINISHED,
	PC_WATCH_REFUSED,
};

/* The kernel's own account of a cgroup. */
struct pc_watch_usage {
	bool is_known;         /* not for a CPU, or from an earlier daemon */
	const char *cpus;      /* a list; empty if it is not known */
	double cpu_quota;      /* in CPUs; 0 for none */
	double cpus_allocated; /* the smaller of those two; 0 if it is not known */
	uint64_t cpu_ns;
	uint64_t peak_memory_bytes; /* 0 if it is not known */
	bool cpu_is_partial, memory_is_partial;
};

struct pc_watch_energy {
	bool is_known, is_partial;
	double joules;
};

/* One cgroup or CPU under one watch. */
struct pc_watch_target {
	const struct pc_watch *watch;
	enum pc_watch_state state;
	const char *cgroup, *job;
	int32_t cpu; /* -1 for a cgroup */
	bool is_whole_job, has_owner;
	bool is_partial; /* it misses something, even if no count is left to say so */
	uid_t owner;
	uint64_t elapsed_ns, missed_ns;
	struct pc_counts counts;

	uint64_t run;
	uint64_t start_date_ns, end_date_ns, finished_ago_ns;
	struct pc_watch_usage usage;
	struct pc_watch_energy energy;
	bool in_delegated;

	uint64_t late_counts, recent_ns;
	struct pc_counts recent_counts;
};

struct pc_watch_pause {
	bool is_on;
	uint64_t elapsed_ns;
	struct pc_paused_jobs PC_LIST(const char *) jobs; /* "" for a pause with no job */
};

/* Every page has all the watches, and some of their targets. */
struct pc_watch_page {
	struct pc_watches PC_LIST(struct pc_watch) watches;
	struct pc_watch_targets PC_LIST(struct pc_watch_target) targets;
	const char *job;
	bool sees_all, is_last;
	struct pc_watch_pause pause;

	const char *job_records;
	uint64_t job_record_retention_s;
	struct pc_monitor_gids PC_LIST(gid_t) monitor_gids;
	bool own_cgroups;
};

enum pc_watch_scope {
	PC_WATCH_ALL_TARGETS,
	PC_WATCH_ONE_JOB,
	PC_WATCH_NO_TARGETS,
};

struct pc_watch_query {
	enum pc_watch_scope scope;
	const char *job;        /* for PC_WATCH_ONE_JOB; empty for the caller's own */
	struct pc_arena *arena; /* keeps the pages; with NULL, each is freed after its visit */
	void (*visit)(const struct pc_watch_page *page, void *data);
	void *data;
};

/* Narrows a query. An earlier daemon ignores it. */
struct pc_watch_filter {
	const char *const *watches; /* only the targets of these; with none, of all */
	size_t n_watches;
	bool for_export;
	uint64_t run; /* for PC_WATCH_ONE_JOB; 0 for the latest */
};

/* Over all the time for which it was counted, or since the watch gained an event that it needs. */
struct pc_metric pc_watch_metric(const struct pc_watch_target *target,
                                 const struct pc_formula *formula);

int pc_request_watches(struct pc_channel *channel, const struct pc_watch_query *query);
int pc_request_watches_where(struct pc_channel *channel, const struct pc_watch_query *query,
                             struct pc_watch_filter filter);
