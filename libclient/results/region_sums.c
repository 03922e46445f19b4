#include "libclient/results/region_sums.h"

#include <inttypes.h>
#include <string.h>

#include "libclient/counters/counter_reading.h"
#include "libclient/results/count.h"
#include "libclient/results/metric.h"
#include "libclient/results/region_balance.h"
#include "libclient/results/region_regroup.h"

struct pc_sum_node {
	struct pc_region region;
	struct pc_shares unlisted; /* one for each list of events, as the sum of all that have it */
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

void pc_calls_add(struct pc_calls *sum, const struct pc_calls *calls)
{
	sum->finished = pc_add_up_to_limit(sum->finished, calls->finished);
	sum->open = pc_add_up_to_limit(sum->open, calls->open);
	sum->abandoned = pc_add_up_to_limit(sum->abandoned, calls->abandoned);
	sum->open_ns = pc_add_up_to_limit(sum->open_ns, calls->open_ns);
	sum->wall_ns = pc_amount_add(sum->wall_ns, calls->wall_ns);
	sum->longest_ns = pc_amount_max(sum->longest_ns, calls->longest_ns);
	sum->wall_min_ns = pc_amount_min(sum->wall_min_ns, calls->wall_min_ns);
	sum->wall_max_ns = pc_amount_max(sum->wall_max_ns, calls->wall_max_ns);
}

/* A copy in this arena, with nothing of the one that the share is from. NULL without memory. */
static struct pc_share *copy_share(struct pc_arena *arena, const struct pc_share *share)
{
	struct pc_share copy = { .id = share->id, .pid = share->pid, .calls = share->calls };

	if (share->launch)
		copy.launch =
			pc_launch_intern(arena, share->launch->job, (int32_t)share->launch->rank);
	PC_RESERVE(arena, copy.counts, share->counts.size);
	PC_FOR_EACH (original, share->counts) {
		struct pc_count count = *original;

		count.event = pc_event_intern(arena, count.event->name, count.event->mode,
		                              count.event->unit);
		count.accuracy.reason = pc_arena_text(arena, count.accuracy.reason);
		if (count.details != &pc_no_details)
			count.details = pc_details_keep(arena, *count.details);
		PC_APPEND(arena, copy.counts, count);
	}
	return pc_arena_copy(arena, &copy, sizeof(copy));
}

static bool are_alike(const struct pc_share *a, const struct pc_share *b)
{
	bool is_alike =
		!a->calls.finished == !b->calls.finished && a->counts.size == b->counts.size;

	for (size_t i = 0; is_alike && i < a->counts.size; i++)
		is_alike = a->counts.items[i].event == b->counts.items[i].event;
	return is_alike;
}

static void set_margin(struct pc_arena *arena, struct pc_count *sum, struct pc_shares parts,
                       size_t row)
{
	double margin = pc_margin_of_sum(sum, parts, row);

	sum->details =
		margin > 0 ? pc_details_keep(arena, (struct pc_count_details){ .margin = margin })
			   : &pc_no_details;
}

static void add_count(struct pc_arena *arena, struct pc_share *sum, const struct pc_share *share,
                      size_t row)
{
	struct pc_share *both[] = { sum, (struct pc_share *)share };
	struct pc_count count = sum->counts.items[row];

	pc_count_add(&count, &share->counts.items[row]);
	set_margin(arena, &count, (struct pc_shares){ both, 2, 2 }, row);
	sum->counts.items[row] = count;
}

static void add_share(struct pc_region_sums *sums, struct pc_sum_node *node, struct pc_share *share,
                      bool is_listed)
{
	if (!share)
		return;
	pc_calls_add(&node->region.calls, &share->calls);
	PC_APPEND(sums->arena, *(is_listed ? &node->region.shares : &node->unlisted), share);
}

void pc_region_sums_add(struct pc_region_sums *sums, const struct pc_path *path,
                        struct pc_share *share)
{
	struct pc_sum_node *node = path ? node_of(sums, path) : NULL;

	if (!node)
		return;
	node->n_shares++;
	add_share(sums, node, share, true);
}

void pc_region_sums_add_copy(struct pc_region_sums *sums, const struct pc_path *path,
                             const struct pc_share *share, bool is_listed)
{
	struct pc_sum_node *node = path ? node_of(sums, path) : NULL;

	if (!node)
		return;
	node->n_shares++;
	for (size_t i = 0; !is_listed && i < node->unlisted.size; i++) {
		struct pc_share *sum = node->unlisted.items[i];

		if (!are_alike(sum, share))
			continue;
		pc_calls_add(&node->region.calls, &share->calls);
		pc_calls_add(&sum->calls, &share->calls);
		for (size_t row = 0; row < sum->counts.size; row++)
			add_count(sums->arena, sum, share, row);
		return;
	}
	add_share(sums, node, copy_share(sums->arena, share), is_listed);
}

void pc_region_sums_add_origin(struct pc_region_sums *sums, const struct pc_result *origin)
{
	struct pc_result added = { .host = pc_arena_text(sums->arena, origin->host),
		                   .program = pc_arena_text(sums->arena, origin->program),
		                   .job = pc_arena_text(sums->arena, origin->job),
		                   .rank = origin->rank };
	struct pc_result *both[] = { &added, sums->origin };

	if (!sums->origin) {
		sums->origin = pc_arena_copy(sums->arena, &added, sizeof(added));
		return;
	}
	pc_result_take_common_origin(&added, (struct pc_results){ both, 2, 2 });
	*sums->origin = added;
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
		*sum = (struct pc_named_count){ text, pc_add_up_to_limit(sum->count, count) };
}

static void copy_nodes(struct pc_region_sums *sums, struct pc_sum_nodes nodes,
                       const struct pc_path *parent)
{
	PC_FOR_EACH (item, nodes) {
		const struct pc_sum_node *from = *item;
		const struct pc_path *path = pc_path_child(
			sums->arena, parent, from->region.path->name, from->region.path->is_phase);
		struct pc_sum_node *node = path ? node_of(sums, path) : NULL;

		if (!node)
			return;
		node->n_shares += from->n_shares;
		PC_FOR_EACH (share, from->region.shares)
			add_share(sums, node, copy_share(sums->arena, *share), true);
		PC_FOR_EACH (share, from->unlisted)
			add_share(sums, node, copy_share(sums->arena, *share), false);
		copy_nodes(sums, from->children, path);
	}
}

static void copy_names(struct pc_arena *arena, struct pc_name_sums *sums,
                       const struct pc_name_sums *from)
{
	PC_FOR_EACH (sum, from->list)
		pc_name_sums_add(arena, sums, (*sum)->name, (*sum)->count);
}

void pc_region_sums_add_sums(struct pc_region_sums *sums, const struct pc_region_sums *other)
{
	copy_nodes(sums, other->phases, NULL);
	copy_nodes(sums, other->regions, NULL);
	copy_names(sums->arena, &sums->unmatched_ends, &other->unmatched_ends);
	copy_names(sums->arena, &sums->dropped, &other->dropped);
	copy_names(sums->arena, &sums->skipped, &other->skipped);
	copy_names(sums->arena, &sums->too_short, &other->too_short);
	pc_formulas_add_all(sums->arena, &sums->formulas, other->formulas);
	if (other->origin)
		pc_region_sums_add_origin(sums, other->origin);
	for (size_t i = 0; i < PC_LENGTH(sums->n_trees); i++)
		sums->n_trees[i] += other->n_trees[i];
	sums->n_tables += other->n_tables;
	sums->last_end_ns = other->last_end_ns;
	sums->may_overlap |= other->may_overlap;
	sums->arena->has_failed |= other->arena->has_failed;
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
	if (node->region.calls.abandoned)
		return pc_gap_reason(PC_GAP_ABANDONED);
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

/* A thread that has finished no call has no counts to add, and is missing none. */
static void list_parts(struct pc_arena *arena, const struct pc_sum_node *node,
                       struct pc_shares *parts)
{
	const struct pc_shares kinds[] = { node->region.shares, node->unlisted };

	parts->size = 0;
	for (size_t i = 0; i < PC_LENGTH(kinds); i++)
		PC_FOR_EACH (share, kinds[i])
			if ((*share)->calls.finished || !node->region.calls.finished)
				PC_APPEND(arena, *parts, *share);
}

struct pc_counts pc_counts_sum(struct pc_arena *arena, struct pc_shares shares)
{
	struct pc_counts counts = pc_counts_of_any(arena, shares);

	for (size_t row = 0; row < counts.size; row++) {
		counts.items[row] = pc_count_sum(shares, counts.items[row].event, row);
		set_margin(arena, &counts.items[row], shares, row);
	}
	return counts;
}

static void list_regions(struct pc_region_sums *sums, struct pc_sum_nodes nodes,
                         struct pc_shares *parts, struct pc_regions *regions)
{
	PC_FOR_EACH (item, nodes) {
		struct pc_sum_node *node = *item;
		struct pc_region region = node->region;

		list_parts(sums->arena, node, parts);
		region.counts = pc_counts_sum(sums->arena, *parts);
		const char *loss = find_loss(sums, node);
		if (loss)
			make_partial(region.counts, pc_arena_text(sums->arena, loss));
		region.metrics = pc_metrics_of(sums->arena, sums->formulas,
		                               pc_region_inputs(region.counts, &region.calls));
		PC_FOR_EACH (share, region.shares)
			(*share)->metrics =
				pc_metrics_of(sums->arena, sums->formulas,
			                      pc_region_inputs((*share)->counts, &(*share)->calls));

		PC_APPEND(sums->arena, *regions, region);
		list_regions(sums, node->children, parts, regions);
	}
}

/* It has no numbers, and the first name of those with most calls, so that ranks say the same. */
static void note_short_regions(const struct pc_region_sums *sums, struct pc_result *result)
{
	const char *name = NULL;
	int64_t most = 0;

	PC_FOR_EACH (region, sums->too_short.list)
		most = (*region)->count > most ? (*region)->count : most;
	PC_FOR_EACH (region, sums->too_short.list)
		if ((*region)->count >= most / 10 && (!name || strcmp((*region)->name, name) < 0))
			name = (*region)->name;
	if (name)
		PC_APPEND(sums->arena, result->notes,
		          pc_arena_format(
				  sums->arena,
				  "the calls of '%s'%s are so short that measuring them "
				  "dominates their time and counts, and slows the program",
				  name, sums->too_short.list.size > 1 ? " and other regions" : ""));
}

int pc_region_sums_finish(struct pc_region_sums *sums, struct pc_result *result)
{
	struct pc_shares parts = { 0 }; /* of one region after another */

	list_regions(sums, sums->phases, &parts, &result->regions);
	list_regions(sums, sums->regions, &parts, &result->regions);
	result->region_formulas = sums->formulas;
	result->unmatched_ends = list_names(sums->arena, &sums->unmatched_ends);
	result->dropped = list_names(sums->arena, &sums->dropped);
	if (sums->origin)
		pc_result_take_common_origin(result, (struct pc_results){ &sums->origin, 1, 1 });
	result->ran_in_turn = sums->n_tables > 1 && !sums->may_overlap;
	pc_regions_set_balance(result);
	pc_regions_join_teams(result, false);
	note_short_regions(sums, result);
	if (sums->n_tables > PC_LISTED_TABLES_MAX)
		PC_APPEND(sums->arena, result->notes,
		          pc_arena_format(sums->arena,
		                          "the regions' totals are of %" PRIu64
		                          " processes, but only the threads of the first %d are "
		                          "listed and compared",
		                          sums->n_tables, PC_LISTED_TABLES_MAX));
	return pc_arena_check(sums->arena);
}
