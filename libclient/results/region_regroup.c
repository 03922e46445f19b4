#include "libclient/results/region_regroup.h"

#include "libclient/results/count.h"
#include "libclient/results/metric.h"
#include "libclient/results/region_balance.h"
#include "libclient/results/region_moves.h"
#include "libclient/results/region_sums.h"
#include "libclient/results/region_times.h"
#include "libclient/results/spread.h"

struct group {
	const struct pc_path *path;
	struct parts PC_LIST(const struct pc_region *) parts;
	struct groups PC_LIST(struct group *) children;
	int64_t recursive_calls;
	struct pc_amount self_ns; /* where the regions inside no longer tell */
};

struct regrouping {
	struct pc_result *result;
	struct pc_arena *arena;
	struct pc_map *by_path;
	struct groups outermost;
};

/* Makes the group on first use, after its parents. NULL without memory. */
static struct group *group_of(struct regrouping *all, const struct pc_path *path)
{
	void **known = path ? pc_map_value(all->arena, &all->by_path, &path, sizeof(path)) : NULL;

	if (!known || *known)
		return known ? *known : NULL;

	struct group *parent = group_of(all, path->parent),
		     *group = PC_NEW(all->arena, struct group);
	if (!group)
		return NULL;
	group->path = path;
	PC_APPEND(all->arena, *(parent ? &parent->children : &all->outermost), group);
	return *known = group;
}

/* The sum of parts that ran one after the other, on the same thread or in the same rank. */
static struct pc_share sum_in_turn(struct pc_arena *arena, struct pc_shares parts)
{
	struct pc_share sum = *parts.items[0];
	struct pc_shares counted = { 0 };

	PC_FOR_EACH (part, parts) {
		struct pc_amount longest_ns =
			pc_amount_add(sum.calls.longest_ns, (*part)->calls.longest_ns);

		if ((*part)->calls.finished)
			PC_APPEND(arena, counted, *part);
		if (part == parts.items)
			continue;
		pc_calls_add(&sum.calls, &(*part)->calls);
		sum.calls.longest_ns = longest_ns;
		pc_balance_add_work(&sum.balance, &(*part)->balance);
	}
	if (counted.size)
		sum.counts = pc_counts_sum(arena, counted);
	return sum;
}

static struct pc_shares sum_shares(struct pc_arena *arena, struct parts parts,
                                   struct pc_formulas formulas)
{
	struct pc_shares all = { 0 }, sums = { 0 };

	PC_FOR_EACH (part, parts)
		PC_FOR_EACH (share, (*part)->shares)
			PC_APPEND(arena, all, *share);

	struct pc_share_groups lists = pc_shares_group(arena, all, false);
	for (size_t i = 0; i < lists.size; i++) {
		struct pc_share sum = sum_in_turn(arena, *lists.items[i]);
		struct pc_share *kept;

		sum.metrics =
			pc_metrics_of(arena, formulas, pc_region_inputs(sum.counts, &sum.calls));
		if ((kept = pc_arena_copy(arena, &sum, sizeof(sum))))
			PC_APPEND(arena, sums, kept);
	}
	return sums;
}

static void set_spreads(struct pc_arena *arena, struct pc_region *region)
{
	region->wall_spread_ns = pc_spread_of_wall_time(arena, region->shares);
	for (size_t row = 0; region->calls.finished && row < region->counts.size; row++) {
		struct pc_count *count = &region->counts.items[row];
		struct pc_count_details details = *count->details;

		details.spread = pc_spread_of_count(arena, region->shares, count->event, row);
		count->details = pc_details_keep(arena, details);
	}
}

/* The totals come from the parts' totals, since not every thread or task is among the shares. */
static struct pc_region sum_parts(const struct regrouping *all, struct parts parts)
{
	struct pc_arena *arena = all->arena;
	struct pc_formulas formulas = { 0 };
	struct pc_shares totals = { 0 };

	PC_FOR_EACH (part, parts) {
		struct pc_share total = { .calls = (*part)->calls,
			                  .balance = (*part)->balance,
			                  .counts = (*part)->counts };

		PC_APPEND(arena, totals, pc_arena_copy(arena, &total, sizeof(total)));
		PC_FOR_EACH (metric, (*part)->metrics)
			pc_formulas_add(arena, &formulas, metric->formula);
	}
	if (arena->has_failed || !totals.items)
		return (struct pc_region){ 0 };

	struct pc_share total = sum_in_turn(arena, totals);
	struct pc_region sum = { .calls = total.calls,
		                 .counts = total.counts,
		                 .balance = total.balance,
		                 .shares = sum_shares(arena, parts, formulas) };
	if (sum.shares.size)
		sum.calls.longest_ns = PC_NO_AMOUNT;
	PC_FOR_EACH (share, sum.shares)
		sum.calls.longest_ns =
			pc_amount_max(sum.calls.longest_ns, (*share)->calls.longest_ns);
	pc_region_combine_shares(all->result, &sum);
	if (pc_result_is_merge(all->result))
		set_spreads(arena, &sum);
	sum.metrics = pc_metrics_of(arena, formulas, pc_region_inputs(sum.counts, &sum.calls));
	return sum;
}

static void list_groups(const struct regrouping *all, struct groups groups, struct pc_regions *list)
{
	PC_FOR_EACH (item, groups) {
		const struct group *group = *item;

		if (group->parts.size) {
			struct pc_region region = group->parts.size == 1
			                                  ? *group->parts.items[0]
			                                  : sum_parts(all, group->parts);

			region.path = group->path;
			region.calls.finished =
				pc_add_up_to_limit(region.calls.finished, group->recursive_calls);
			region.self_ns = group->self_ns;
			PC_APPEND(all->arena, *list, region);
		}
		list_groups(all, group->children, list);
	}
}

static void finish(const struct regrouping *all)
{
	struct pc_regions list = { 0 };

	list_groups(all, all->outermost, &list);
	all->result->regions = list;
}

static bool is_recursive(const struct pc_path *path)
{
	for (const struct pc_path *around = path->parent; around; around = around->parent)
		if (around->name == path->name)
			return true;
	return false;
}

void pc_regions_flatten(struct pc_result *result)
{
	struct regrouping all = { .result = result, .arena = result->arena };

	pc_regions_set_balance(result);
	pc_regions_join_teams(result, true);

	struct pc_region_times times = pc_region_times_of(all.arena, result);
	PC_FOR_EACH (time, times) {
		const struct pc_path *path = time->region->path;
		struct group *group =
			group_of(&all, pc_path_child(all.arena, NULL, path->name, path->is_phase));

		if (!group)
			return;
		group->self_ns = pc_amount_add(group->self_ns, pc_real(time->self_ns));
		if (is_recursive(path))
			group->recursive_calls = pc_add_up_to_limit(group->recursive_calls,
			                                            time->region->calls.finished);
		else
			PC_APPEND(all.arena, group->parts, time->region);
	}
	finish(&all);
}

static void join(struct pc_result *result, bool moves_all)
{
	struct regrouping all = { .result = result, .arena = result->arena };
	struct pc_map *moves = pc_team_moves(result, moves_all);

	if (!moves)
		return;
	pc_regions_set_balance(result);

	/* What stays comes first, so that the regions keep their order. */
	struct pc_region_times times = pc_region_times_of(all.arena, result);
	for (int is_for_moved = 0; is_for_moved <= 1; is_for_moved++) {
		PC_FOR_EACH (time, times) {
			const struct pc_path *from = time->region->path;
			const struct pc_path *to = pc_path_moved(all.arena, &moves, from);
			struct group *group =
				(to != from) == is_for_moved ? group_of(&all, to) : NULL;

			if (!group)
				continue;
			PC_APPEND(all.arena, group->parts, time->region);
			group->self_ns = moves_all && group->parts.size == 1
			                         ? pc_real(time->self_ns)
			                         : PC_NO_AMOUNT;
		}
	}
	finish(&all);
}

void pc_regions_join_teams(struct pc_result *result, bool moves_all)
{
	if (pc_result_is_merge(result))
		return;
	join(result, false);
	if (moves_all)
		join(result, true);
}
