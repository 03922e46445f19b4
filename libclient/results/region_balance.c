#include "libclient/results/region_balance.h"

#include <string.h>
#include <sys/param.h>

#include "libclient/results/count.h"
#include "libclient/results/metric.h"

static bool starts_with(const char *name, const char *prefix)
{
	return strncmp(name, prefix, strlen(prefix)) == 0;
}

bool pc_region_is_mpi(const struct pc_path *path)
{
	return starts_with(path->name, "MPI_");
}

bool pc_region_is_mpi_start(const struct pc_path *path)
{
	return starts_with(path->name, "MPI_Init");
}

bool pc_region_is_openmp(const struct pc_path *path)
{
	return starts_with(path->name, "omp parallel ");
}

bool pc_region_is_waiting(const struct pc_path *path)
{
	return pc_region_is_mpi(path) || strcmp(path->name, "omp barrier") == 0;
}

static struct pc_balance balance_of(struct pc_shares shares)
{
	struct pc_balance sum = { 0 };

	PC_FOR_EACH (share, shares) {
		struct pc_balance part = (*share)->balance;

		if (!part.threads)
			return (struct pc_balance){ 0 };
		bool is_slowest = !sum.threads || part.most_work_ns > sum.most_work_ns;
		int64_t threads = pc_add_up_to_limit(sum.threads, part.threads);
		int64_t work_ns = pc_add_up_to_limit(sum.work_ns, part.work_ns);

		sum = is_slowest ? part : sum;
		sum.threads = threads;
		sum.work_ns = work_ns;
	}
	return sum;
}

double pc_balance_excess_ns(const struct pc_balance *balance)
{
	if (balance->threads < 2)
		return 0;
	return MAX(0, (double)balance->most_work_ns -
	                      (double)balance->work_ns / (double)balance->threads);
}

void pc_balance_add_work(struct pc_balance *sum, const struct pc_balance *part)
{
	struct pc_balance both = part->most_work_ns > sum->most_work_ns ? *part : *sum;

	both.threads = sum->threads && part->threads ? MAX(sum->threads, part->threads) : 0;
	both.work_ns = pc_add_up_to_limit(sum->work_ns, part->work_ns);
	both.most_work_ns = pc_add_up_to_limit(sum->most_work_ns, part->most_work_ns);
	*sum = both;
}

/* Only a damaged input is out of this range. */
static int64_t whole_ns(struct pc_amount amount)
{
	double ns = pc_amount_to_double(amount);

	return ns > 0 && ns < 0x1p62 ? (int64_t)ns : 0;
}

static int64_t time_in(const struct pc_calls *calls)
{
	return pc_add_up_to_limit(whole_ns(calls->wall_ns), calls->open_ns);
}

static void **place_of(struct pc_arena *scratch, struct pc_map **threads,
                       const struct pc_path *path, const struct pc_share *thread)
{
	intptr_t key[] = { (intptr_t)path, thread->pid, thread->id };

	return pc_map_value(scratch, threads, key, sizeof(key));
}

static bool is_outermost_wait(const struct pc_path *path)
{
	if (!pc_region_is_waiting(path))
		return false;
	while ((path = path->parent) && !pc_region_is_waiting(path))
		continue;
	return !path;
}

static void take_out_of_work(struct pc_arena *scratch, struct pc_map **threads,
                             const struct pc_path *wait, const struct pc_share *thread)
{
	for (const struct pc_path *path = wait->parent; path; path = path->parent) {
		void **place = place_of(scratch, threads, path, thread);
		struct pc_share *around = place ? *place : NULL;

		if (around)
			around->balance.most_work_ns = around->balance.work_ns -=
				MIN(around->balance.work_ns, time_in(&thread->calls));
	}
}

/* A region comes before those inside it. */
static void measure_threads(const struct pc_result *result)
{
	PC_AUTO(pc_arena_clear) struct pc_arena scratch = { 0 };
	struct pc_map *threads = NULL;
	bool has_waits = false;

	PC_FOR_EACH (region, result->regions)
		has_waits |= pc_region_is_waiting(region->path);
	PC_FOR_EACH (region, result->regions) {
		bool is_wait = is_outermost_wait(region->path);

		PC_FOR_EACH (item, region->shares) {
			struct pc_share *thread = *item;
			void **place = has_waits
			                       ? place_of(&scratch, &threads, region->path, thread)
			                       : NULL;
			int64_t ns = time_in(&thread->calls);
			int32_t rank =
				thread->launch ? (int32_t)thread->launch->rank : result->rank;

			thread->balance =
				(struct pc_balance){ 1, ns, ns, thread->pid, thread->id, rank };
			if (place)
				*place = thread;
			if (is_wait)
				take_out_of_work(&scratch, &threads, region->path, thread);
		}
	}
	result->arena->has_failed |= scratch.has_failed;
}

/* A report from an earlier release knows only its longest thread, which stands for the rank. */
static void measure_ranks(const struct pc_result *merge)
{
	PC_FOR_EACH (region, merge->regions) {
		PC_FOR_EACH (item, region->shares) {
			struct pc_share *rank = *item;
			int64_t ns = whole_ns(rank->calls.longest_ns);

			if (!rank->balance.threads)
				rank->balance =
					(struct pc_balance){ 1,          ns,         ns,
					                     PC_UNKNOWN, PC_UNKNOWN, PC_UNKNOWN };
			if (rank->balance.slowest_rank == PC_UNKNOWN)
				rank->balance.slowest_rank = merge->reports.items[rank->id]->rank;
		}
	}
}

static void combine_in_turn(struct pc_arena *scratch, struct pc_region *region)
{
	struct pc_share_groups processes = pc_shares_group(scratch, region->shares, true);
	struct pc_amount in_turn_ns = PC_NO_AMOUNT;

	PC_FOR_EACH (process, processes) {
		struct pc_balance balance = balance_of(**process);
		struct pc_amount longest_ns = PC_NO_AMOUNT;

		PC_FOR_EACH (thread, **process)
			longest_ns = pc_amount_max(longest_ns, (*thread)->calls.longest_ns);
		in_turn_ns = pc_amount_add(in_turn_ns, longest_ns);
		if (process == processes.items)
			region->balance = balance;
		else
			pc_balance_add_work(&region->balance, &balance);
	}
	region->calls.longest_ns = pc_amount_max(region->calls.longest_ns, in_turn_ns);

	struct pc_metric_inputs inputs = pc_region_inputs(region->counts, &region->calls);
	PC_FOR_EACH (metric, region->metrics)
		*metric = pc_metric_of(metric->formula, &inputs);
}

void pc_region_combine_shares(const struct pc_result *result, struct pc_region *region)
{
	PC_AUTO(pc_arena_clear) struct pc_arena scratch = { 0 };

	if (region->shares.size > 1 && result->ran_in_turn)
		combine_in_turn(&scratch, region);
	else if (region->shares.size)
		region->balance = balance_of(region->shares);
	result->arena->has_failed |= scratch.has_failed;
}

void pc_regions_set_balance(struct pc_result *result)
{
	if (pc_result_is_merge(result))
		measure_ranks(result);
	else
		measure_threads(result);
	PC_FOR_EACH (region, result->regions)
		pc_region_combine_shares(result, region);
}
