#include "libclient/results/region_sums.h"

#include <string.h>

#include "libclient/results/count.h"
#include "libclient/results/metric.h"

struct pc_sum_node {
	struct pc_region region;
	struct pc_shares finished, unfinished; /* by whether they have finished any call */
	uint64_t n_shares;
	struct pc_sum_nodes children;
};

/* Makes the node on first use, after its parents. NULL without memory. */
static struct pc_sum_node *node_of(struct pc_region_sums *sums, const struct pc_path *path)
{
	void **known = pc_map_value(sums->arena, &sums->nodes, &path, sizeof(path));

	if (!known || *known)
		return known ? *known : NULL;

	struct pc_sum_node *parent = path->parent ? node_of(sums, path->parent) : NULL;
	struct pc_sum_node *node = PC_NEW(sums->arena, struct pc_sum_node);
	struct pc_sum_nodes *outermost = path->is_phase ? &sums->phases : &sums->regions;
	struct pc_sum_nodes *siblings = parent ? &parent->children : outermost;
	if (!node)
		return NULL;
	node->region = (struct pc_region){ .path = path, .calls.wall_ns = pc_whole(0) };
	PC_APPEND(sums->arena, *siblings, node);
	return *known = node;
}

/* Only a damaged input comes near the limit. */
static int64_t add_up_to_limit(int64_t a, int64_t b)
{
	int64_t sum;

	return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

static void add_calls(struct pc_calls *sum, const struct pc_calls *calls)
{
	sum->finished = add_up_to_limit(sum->finished, calls->finished);
	sum->open = add_up_to_limit(sum->open, calls->open);
	sum->abandoned = add_up_to_limit(sum->abandoned, calls->abandoned);
	sum->wall_ns = pc_amount_add(sum->wall_ns, calls->wall_ns);
	sum->wall_min_ns = pc_amount_min(sum->wall_min_ns, calls->wall_min_ns);
	sum->wall_max_ns = pc_amount_max(sum->wall_max_ns, calls->wall_max_ns);
}

void pc_region_sums_add(struct pc_region_sums *sums, const struct pc_path *path,
                        struct pc_share *share, bool is_listed)
{
	struct pc_sum_node *node = path && share ? node_of(sums, path) : NULL;

	if (!node)
		return;
	struct pc_shares *alike = share->calls.finished ? &node->finished : &node->unfinished;

	node->n_shares++;
	add_calls(&node->region.calls, &share->calls);
	PC_APPEND(sums->arena, *alike, share);
	if (is_listed)
		PC_APPEND(sums->arena, node->region.shares, share);
}

void pc_name_sums_add(struct pc_arena *arena, struct pc_name_sums *sums, const char *name,
                      int64_t count)
{
	const char *text = count ? pc_arena_text(arena, name) : NULL;
	void **known = text ? pc_map_value(arena, &sums->index, &text, sizeof(text)) : NULL;

	if (known && !*known && (*known = PC_NEW(arena, struct pc_named_count)))
		PC_APPEND(arena, sums->list, *known);

	struct pc_named_count *sum = known ? *known : NULL;
	if (sum)
		*sum = (struct pc_named_count){ text, add_up_to_limit(sum->count, count) };
}

static struct pc_named_counts list_names(struct pc_arena *arena, const struct pc_name_sums *sums)
{
	struct pc_named_counts counts = { 0 };

	PC_FOR_EACH (sum, sums->list)
		PC_APPEND(arena, counts, **sum);
	return counts;
}

static bool has_name(const struct pc_name_sums *sums, const char *name)
{
	PC_FOR_EACH (sum, sums->list)
		if (strcmp((*sum)->name, name) == 0)
			return true;
	return false;
}

/* Why calls that are in none of the region's shares may belong in its totals, or NULL. */
static const char *find_loss(const struct pc_region_sums *sums, const struct pc_sum_node *node)
{
	const struct pc_path *path = node->region.path;

	if (has_name(&sums->dropped, "lost_tables") || has_name(&sums->dropped, "damaged_tables"))
		return "the regions of some processes are missing";
	if (has_name(&sums->dropped, "damaged_records"))
		return "the program overwrote some of its regions";
	if (has_name(&sums->dropped, "too_many") && node->n_shares < sums->n_trees[path->is_phase])
		return "a thread had no room for more regions, and may have dropped this one";
	if (!path->is_phase && has_name(&sums->skipped, path->name))
		return "some calls interrupted another call of the library, and were not measured";
	return NULL;
}

static void make_partial(struct pc_counts counts, const char *reason)
{
	PC_FOR_EACH (count, counts)
		if (count->accuracy.status < PC_PARTIAL)
			count->accuracy = (struct pc_accuracy){ PC_PARTIAL,
				                                count->accuracy.coverage, reason };
}

static void list_regions(struct pc_region_sums *sums, struct pc_sum_nodes nodes,
                         struct pc_regions *regions)
{
	PC_FOR_EACH (item, nodes) {
		struct pc_sum_node *node = *item;
		struct pc_region region = node->region;
		/* A thread that has finished no call has no counts to add, and is missing none. */
		struct pc_shares parts = node->finished.size ? node->finished : node->unfinished;

		region.counts = pc_counts_of_any(sums->arena, parts);
		for (size_t row = 0; row < region.counts.size; row++)
			region.counts.items[row] =
				pc_count_sum(parts, region.counts.items[row].event, row);
		const char *loss = find_loss(sums, node);
		if (loss)
			make_partial(region.counts, pc_arena_text(sums->arena, loss));
		region.metrics = pc_metrics_of(sums->arena, sums->formulas, region.counts);
		pc_shares_set_metrics(sums->arena, region.shares, sums->formulas);

		PC_APPEND(sums->arena, *regions, region);
		list_regions(sums, node->children, regions);
	}
}

int pc_region_sums_finish(struct pc_region_sums *sums, struct pc_result *result)
{
	list_regions(sums, sums->phases, &result->regions);
	list_regions(sums, sums->regions, &result->regions);
	result->unmatched_ends = list_names(sums->arena, &sums->unmatched_ends);
	result->dropped = list_names(sums->arena, &sums->dropped);
	pc_result_take_common_origin(result, sums->origins);
	return pc_arena_check(sums->arena);
}
