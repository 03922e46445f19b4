#include "libclient/results/region_times.h"

#include <sys/param.h>

#include "libclient/results/region_balance.h"

static double total_ns(const struct pc_region *region)
{
	return pc_amount_to_double(region->calls.wall_ns) + (double)region->calls.open_ns;
}

/* A report from an earlier release has no balance. */
static int64_t threads_of(const struct pc_result *result, const struct pc_region *region)
{
	if (region->balance.threads || pc_result_is_merge(result))
		return region->balance.threads;
	return region->shares.size;
}

static double longest_ns(const struct pc_region *region)
{
	double longest = pc_amount_to_double(region->calls.longest_ns);

	PC_FOR_EACH (share, region->shares) {
		const struct pc_calls *calls = &(*share)->calls;

		if (calls->open)
			longest =
				MAX(longest, pc_amount_to_double(calls->longest_ns) +
			                             (double)calls->open_ns / (double)calls->open);
	}
	return longest;
}

static struct pc_region_time time_of(const struct pc_result *result, const struct pc_region *region)
{
	const struct pc_balance *balance = &region->balance;
	struct pc_region_time time = { .region = region,
		                       .time_ns = longest_ns(region),
		                       .threads = threads_of(result, region) };

	time.self_ns = region->self_ns.kind ? pc_amount_to_double(region->self_ns) : time.time_ns;
	time.share = result->elapsed_ns ? time.time_ns / (double)result->elapsed_ns : 0;
	time.has_imbalance = balance->threads > 1 && !pc_region_is_waiting(region->path);
	time.imbalance_ns = time.has_imbalance ? pc_balance_excess_ns(balance) : 0;
	time.imbalance =
		time.imbalance_ns > 0 ? time.imbalance_ns / (double)balance->most_work_ns : 0;
	return time;
}

/*
 * A region waits for the slowest thread of a team that it has started. Otherwise the same threads
 * run both, and the inner region takes its share of their time.
 */
static double time_within(const struct pc_region_time *parent, const struct pc_region_time *child)
{
	if (child->threads > parent->threads || total_ns(parent->region) <= 0)
		return child->time_ns;
	return parent->time_ns * total_ns(child->region) / total_ns(parent->region);
}

struct pc_region_times pc_region_times_of(struct pc_arena *arena, const struct pc_result *result)
{
	struct pc_region_times times = { 0 };
	struct pc_map *by_path = NULL;

	if (!PC_RESERVE(arena, times, result->regions.size))
		return times;
	PC_FOR_EACH (region, result->regions) {
		void **own = pc_map_value(arena, &by_path, &region->path, sizeof(region->path));
		void **above =
			pc_map_value(arena, &by_path, &region->path->parent, sizeof(region->path));
		struct pc_region_time *time = &times.items[times.size++];

		if (!own || !above)
			return (struct pc_region_times){ 0 };

		struct pc_region_time *parent = *above;
		*time = time_of(result, region);
		time->parent = parent;
		*own = time;
		if (parent && !parent->region->self_ns.kind)
			parent->self_ns = MAX(0, parent->self_ns - time_within(parent, time));
	}
	return times;
}
