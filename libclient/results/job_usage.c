#include "libclient/results/job_usage.h"

#include <math.h>
#include <sys/param.h>

#include "libclient/results/count.h"
#include "libclient/results/spread.h"

static const struct {
	const char *name, *unit;
} figures[PC_USAGE_KINDS] = {
	[PC_USAGE_CPUS] = { "cpus_allocated", "" },
	[PC_USAGE_ALLOCATED_TIME] = { "allocated_cpu_time", "ns" },
	[PC_USAGE_CPU_TIME] = { "cpu_time", "ns" },
	[PC_USAGE_EFFICIENCY] = { "cpu_efficiency", "%" },
	[PC_USAGE_PEAK_MEMORY] = { "peak_memory", "B" },
	[PC_USAGE_ENERGY] = { "energy_share", "J" },
};

struct pc_counts pc_usage_new(struct pc_arena *arena, const char *reason)
{
	struct pc_counts usage = { 0 };

	if (!PC_RESERVE(arena, usage, PC_USAGE_KINDS))
		return usage;
	for (size_t i = 0; i < PC_USAGE_KINDS; i++)
		PC_APPEND(arena, usage,
		          (struct pc_count){ .event = pc_event_intern(arena, figures[i].name, "",
		                                                      figures[i].unit),
		                             .accuracy = { PC_NOT_COUNTED, 0, reason },
		                             .details = &pc_no_details });
	return usage;
}

void pc_usage_set(struct pc_counts usage, enum pc_usage_kind kind, struct pc_amount value,
                  enum pc_status status, const char *reason)
{
	if (kind >= usage.size)
		return;
	usage.items[kind].value = value;
	usage.items[kind].accuracy = (struct pc_accuracy){ value.kind ? status : PC_NOT_COUNTED,
		                                           value.kind != 0, reason };
}

void pc_usage_set_efficiency(struct pc_counts usage)
{
	if (!usage.size)
		return;

	const struct pc_count *used = &usage.items[PC_USAGE_CPU_TIME],
			      *held = &usage.items[PC_USAGE_ALLOCATED_TIME];
	struct pc_accuracy accuracy = used->accuracy;
	double percent = 100 * pc_amount_to_double(used->value) / pc_amount_to_double(held->value);

	pc_accuracy_take_worst(&accuracy, &held->accuracy);
	pc_usage_set(usage, PC_USAGE_EFFICIENCY, used->value.kind ? pc_real(percent) : PC_NO_AMOUNT,
	             accuracy.status, accuracy.reason);
}

struct pc_counts pc_usage_sum(struct pc_arena *arena, struct pc_shares parts)
{
	struct pc_counts usage = pc_usage_new(arena, "");

	for (size_t row = 0; row < usage.size; row++)
		usage.items[row] = pc_count_sum(parts, usage.items[row].event, row);
	pc_usage_set_efficiency(usage);
	if (parts.size > 1 && usage.size &&
	    usage.items[PC_USAGE_PEAK_MEMORY].accuracy.status == PC_EXACT)
		pc_usage_set(usage, PC_USAGE_PEAK_MEMORY, usage.items[PC_USAGE_PEAK_MEMORY].value,
		             PC_ESTIMATED,
		             "it is a sum of peaks, which may not have come together");
	return usage;
}

static void take_common_run(struct pc_result *merge)
{
	const struct pc_result *first = merge->reports.items[0];

	merge->user = first->user;
	merge->uid = first->uid;
	merge->job_restarts = first->job_restarts;
	PC_FOR_EACH (report, merge->reports) {
		if ((*report)->uid != first->uid) {
			merge->user = "";
			merge->uid = PC_UNKNOWN;
		}
		if ((*report)->job_restarts != first->job_restarts)
			merge->job_restarts = PC_UNKNOWN;
	}
}

void pc_usage_merge(struct pc_result *merge)
{
	struct pc_arena *arena = merge->arena;
	struct pc_shares nodes = { 0 };

	PC_FOR_EACH (report, merge->reports) {
		struct pc_share node = { .counts = (*report)->usage };

		if (!node.counts.size)
			return;
		PC_APPEND(arena, nodes, pc_arena_copy(arena, &node, sizeof(node)));
	}
	if (arena->has_failed)
		return;

	merge->usage = pc_usage_sum(arena, nodes);
	for (size_t row = 0; row < merge->usage.size; row++) {
		struct pc_count *sum = &merge->usage.items[row];
		struct pc_spread spread = pc_spread_of_count(arena, nodes, sum->event, row);

		sum->details =
			pc_details_keep(arena, (struct pc_count_details){ .spread = spread });
	}
	take_common_run(merge);
	PC_FOR_EACH (report, merge->reports) {
		int64_t started_ms = (*report)->started_ms;

		if (started_ms && (!merge->started_ms || started_ms < merge->started_ms))
			merge->started_ms = started_ms;
		merge->job_nodes = MAX(merge->job_nodes, (*report)->job_nodes);
		merge->ended_ms = MAX(merge->ended_ms, (*report)->ended_ms);
	}
}

double pc_duration_ns(const struct pc_result *result)
{
	if (!result->usage.size)
		return (double)result->elapsed_ns;
	if (result->started_ms && result->ended_ms > result->started_ms)
		return (double)(result->ended_ms - result->started_ms) * PC_NS_PER_MS;

	double held_ns = pc_amount_to_double(result->usage.items[PC_USAGE_ALLOCATED_TIME].value) /
	                 pc_amount_to_double(result->usage.items[PC_USAGE_CPUS].value);
	return isfinite(held_ns) && held_ns > 0 ? held_ns : (double)result->elapsed_ns;
}

double pc_usage_of(const struct pc_result *result, enum pc_usage_kind kind)
{
	return kind < result->usage.size &&
	                       result->usage.items[kind].accuracy.status <= PC_ESTIMATED
	               ? pc_amount_to_double(result->usage.items[kind].value)
	               : NAN;
}
