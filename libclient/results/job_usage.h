/*
 * What a batch job held and used. Each figure is a count, so that it has a status and adds up as
 * counts do. A result has all of them, in this order, or none.
 */
#pragma once

#include "libclient/results/result.h"

enum pc_usage_kind {
	PC_USAGE_CPUS,
	PC_USAGE_ALLOCATED_TIME, /* those CPUs, times how long it held them */
	PC_USAGE_CPU_TIME,
	PC_USAGE_EFFICIENCY, /* the last as a percentage of the one before */
	PC_USAGE_PEAK_MEMORY,
	PC_USAGE_ENERGY,
	PC_USAGE_KINDS,
};

/* All of the figures, not counted for that reason. It is empty without memory. */
struct pc_counts pc_usage_new(struct pc_arena *arena, const char *reason);

/* The reason must last as long as the arena. */
void pc_usage_set(struct pc_counts usage, enum pc_usage_kind kind, struct pc_amount value,
                  enum pc_status status, const char *reason);

void pc_usage_set_efficiency(struct pc_counts usage);

/* The usage of a job whose cgroups or nodes have these usages as their counts. */
struct pc_counts pc_usage_sum(struct pc_arena *arena, struct pc_shares parts);

/* Gives a merge the usage and the origin of its reports, if they are all of batch jobs. */
void pc_usage_merge(struct pc_result *merge);

/*
 * How long it lasted. For a job, that is from its start to its end, or to the reading if it was
 * still running. Its elapsed_ns is only the time for which it was counted.
 */
double pc_duration_ns(const struct pc_result *result);

/* NAN unless the result has that figure, with nothing missing from it. */
double pc_usage_of(const struct pc_result *result, enum pc_usage_kind kind);
