/*
 * A run that never entered a region spent nothing there, and counts as zero. So the means of
 * regions add up as the regions of one run do.
 */
#include "libclient/results/mean.h"

#include <math.h>

#include "libclient/results/mean_values.h"
#include "libclient/results/region_sums.h"

/* A region that any run has. */
struct node {
	const struct pc_path *path;
	struct pc_shares runs; /* its totals in each run that has it */
	struct nodes PC_LIST(struct node *) children;
};

struct tree {
	struct pc_result *mean;
	struct pc_map *by_path;
	struct nodes phases, regions; /* the outermost */
	bool has_losses;              /* so a run may have entered a region that it lacks */
	size_t n_irregular;           /* regions that some runs lack */
};

static void append_share(struct pc_arena *arena, struct pc_shares *shares, struct pc_share share)
{
	struct pc_share *copy = pc_arena_copy(arena, &share, sizeof(share));

	if (copy)
		PC_APPEND(arena, *shares, copy);
}

/* Makes the node on first use, after its parents. NULL without memory. */
static struct node *node_of(struct tree *tree, const struct pc_path *path)
{
	struct pc_arena *arena = tree->mean->arena;
	void **known = pc_map_value(arena, &tree->by_path, &path, sizeof(path));

	if (!known || *known)
		return known ? *known : NULL;

	struct node *parent = path->parent ? node_of(tree, path->parent) : NULL;
	struct node *node = PC_NEW(arena, struct node);
	struct nodes *outermost = path->is_phase ? &tree->phases : &tree->regions;
	if (!node)
		return NULL;
	node->path = path;
	PC_APPEND(arena, *(parent ? &parent->children : outermost), node);
	return *known = node;
}

static void add_run(struct tree *tree, const struct pc_result *run)
{
	tree->has_losses |= run->dropped.size != 0;
	PC_FOR_EACH (region, run->regions) {
		struct node *node = node_of(tree, region->path);

		if (node)
			append_share(run->arena, &node->runs,
			             (struct pc_share){ .calls = region->calls,
			                                .balance = region->balance,
			                                .counts = region->counts,
			                                .metrics = region->metrics });
	}
}

static void set_calls(struct pc_region *region, struct pc_shares runs, size_t n_runs)
{
	struct pc_moments wall = { .count = (double)(n_runs - runs.size) }, longest = wall;
	struct pc_calls *calls = &region->calls;

	PC_FOR_EACH (run, runs) {
		pc_calls_add(calls, &(*run)->calls);
		pc_moments_add(&wall, pc_amount_to_double((*run)->calls.wall_ns));
		pc_moments_add(&longest, pc_amount_to_double((*run)->calls.longest_ns));
	}
	calls->finished = pc_mean_of_tally(calls->finished, n_runs);
	calls->open = pc_mean_of_tally(calls->open, n_runs);
	calls->abandoned = pc_mean_of_tally(calls->abandoned, n_runs);
	calls->open_ns /= (int64_t)n_runs;
	calls->wall_ns = pc_whole(llround(wall.mean));
	calls->longest_ns = pc_whole(llround(longest.mean));
	region->wall_stddev_ns = pc_moments_stddev(wall);
	region->longest_stddev_ns = pc_moments_stddev(longest);
}

/* Ids of threads change from run to run, but one rank may be the slowest in all. */
static struct pc_balance mean_balance(struct pc_shares runs, size_t n_runs)
{
	struct pc_balance mean = { .slowest_pid = PC_UNKNOWN,
		                   .slowest_tid = PC_UNKNOWN,
		                   .slowest_rank = runs.items[0]->balance.slowest_rank };

	PC_FOR_EACH (run, runs) {
		const struct pc_balance *balance = &(*run)->balance;

		if (!balance->threads)
			return (struct pc_balance){ 0 };
		mean.threads += balance->threads;
		mean.work_ns += balance->work_ns / (int64_t)n_runs;
		mean.most_work_ns += balance->most_work_ns / (int64_t)n_runs;
		if (balance->slowest_rank != mean.slowest_rank)
			mean.slowest_rank = PC_UNKNOWN;
	}
	mean.threads = pc_mean_of_tally(mean.threads, runs.size);
	return mean;
}

static struct pc_region mean_region(struct tree *tree, const struct node *node)
{
	struct pc_arena *arena = tree->mean->arena;
	size_t n_runs = (size_t)tree->mean->runs;
	struct pc_region region = { node->path, .balance = mean_balance(node->runs, n_runs) };
	struct pc_shares counted = { 0 };
	bool is_irregular = node->runs.size < n_runs;

	set_calls(&region, node->runs, n_runs);
	PC_FOR_EACH (run, node->runs)
		if ((*run)->calls.finished || !region.calls.finished)
			PC_APPEND(arena, counted, *run);
	region.counts = pc_counts_mean(arena, counted, n_runs);
	PC_FOR_EACH (count, region.counts)
		if (is_irregular && tree->has_losses && count->accuracy.status < PC_PARTIAL)
			count->accuracy =
				(struct pc_accuracy){ PC_PARTIAL, count->accuracy.coverage,
				                      "some runs may have dropped this region" };
	region.metrics = pc_metrics_of(arena, tree->mean->region_formulas,
	                               pc_region_inputs(region.counts, &region.calls));
	pc_metrics_set_stddev(region.metrics, counted);
	tree->n_irregular += is_irregular;
	return region;
}

static void list_regions(struct tree *tree, struct nodes nodes)
{
	PC_FOR_EACH (node, nodes) {
		if ((*node)->runs.size)
			PC_APPEND(tree->mean->arena, tree->mean->regions, mean_region(tree, *node));
		list_regions(tree, (*node)->children);
	}
}

static void average_regions(struct pc_result *mean, struct pc_results runs)
{
	struct tree tree = { .mean = mean };

	mean->regions = (struct pc_regions){ 0 };
	mean->region_formulas = (struct pc_formulas){ 0 };
	PC_FOR_EACH (run, runs) {
		add_run(&tree, *run);
		pc_formulas_add_all(mean->arena, &mean->region_formulas, (*run)->region_formulas);
	}
	list_regions(&tree, tree.phases);
	list_regions(&tree, tree.regions);
	if (tree.n_irregular)
		PC_APPEND(mean->arena, mean->notes,
		          pc_arena_format(mean->arena,
		                          "%zu of the regions did not occur in every run; a run "
		                          "without one counts as zero in its mean",
		                          tree.n_irregular));
}

static void average_totals(struct pc_result *mean, struct pc_results runs)
{
	struct pc_moments elapsed = { 0 };
	struct pc_shares totals = { 0 };

	PC_FOR_EACH (run, runs) {
		pc_moments_add(&elapsed, (double)(*run)->elapsed_ns);
		append_share(
			mean->arena, &totals,
			(struct pc_share){ .counts = (*run)->counts, .metrics = (*run)->metrics });
	}
	mean->elapsed_ns = llround(elapsed.mean);
	mean->elapsed_stddev_ns = pc_moments_stddev(elapsed);
	mean->counts = pc_counts_mean(mean->arena, totals, runs.size);
	mean->shares = (struct pc_shares){ 0 };
	mean->metrics = (struct pc_metrics){ 0 };
	pc_result_set_metrics(mean);
	pc_metrics_set_stddev(mean->metrics, totals);
}

static struct pc_named_counts list_means(const struct pc_result *mean, struct pc_name_sums sums)
{
	struct pc_named_counts means = { 0 };

	PC_FOR_EACH (sum, sums.list)
		PC_APPEND(mean->arena, means,
		          (struct pc_named_count){
				  (*sum)->name,
				  pc_mean_of_tally((*sum)->count, (size_t)mean->runs) });
	return means;
}

/* What went wrong in any run is part of the mean, and must show there. */
static void keep_losses_and_notes(struct pc_result *mean, struct pc_results runs)
{
	struct pc_name_sums ends = { 0 }, dropped = { 0 };

	PC_FOR_EACH (run, runs) {
		PC_FOR_EACH (end, (*run)->unmatched_ends)
			pc_name_sums_add(mean->arena, &ends, end->name, end->count);
		PC_FOR_EACH (loss, (*run)->dropped)
			pc_name_sums_add(mean->arena, &dropped, loss->name, loss->count);
	}
	mean->unmatched_ends = list_means(mean, ends);
	mean->dropped = list_means(mean, dropped);
	mean->notes = pc_notes_of_all(mean->arena, runs);
}

struct pc_result *pc_results_mean(struct pc_results runs)
{
	struct pc_result *last = runs.items[runs.size - 1];
	struct pc_result *mean =
		runs.size > 1 ? pc_arena_copy(last->arena, last, sizeof(*last)) : NULL;

	if (!mean)
		return last;
	mean->runs = runs.size;
	keep_losses_and_notes(mean, runs);
	average_regions(mean, runs);
	average_totals(mean, runs);
	return mean;
}
