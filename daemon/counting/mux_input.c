#include "daemon/counting/mux_input.h"

#include <limits.h>
#include <string.h>

#include "proto/error.h"

bool cgroup_holds(const char *outer, const char *inner)
{
	if (!outer || strcmp(outer, "/") == 0)
		return true;
	return inner && strncmp(outer, inner, strlen(outer)) == 0 &&
	       strchr("/", inner[strlen(outer)]);
}

bool mux_input_has_demand(const struct mux_input *input, const struct pmu_demand *demand)
{
	for (size_t i = 0; input->n_demands && i < input->schedule.n_items; i++)
		if (input->entries[i].demand == demand)
			return true;
	return false;
}

bool cpu_groups_conflict(const struct mux_tree *tree, const struct core_pmu *pmu,
                         const struct pmu_demand *demand)
{
	const struct pmu_load *loads[1 + PC_EVENTS_MAX];
	size_t count = mux_node_loads(mux_tree_find(tree, demand->cgroup), false, loads + 1);

	loads[0] = demand->load;
	return count && (!demand->load || !pmu_loads_fit(pmu, loads, 1 + count));
}

static void add_claims(struct mux_input *input, const struct group *group,
                       struct schedule_item *item)
{
	struct schedule *schedule = &input->schedule;
	size_t first = schedule->n_claims;

	for (const struct counter_ref *ref = group->counter_refs; ref; ref = ref->next) {
		size_t i = first;

		while (i < schedule->n_claims && schedule->claims[i].owner != ref->owner)
			i++;
		if (i == schedule->n_claims)
			schedule->claims[schedule->n_claims++] = (struct schedule_claim){
				.item = item, .owner = ref->owner, .is_monitor = ref->is_monitor
			};
		input->has_monitors |= ref->is_monitor;
		input->has_users |= !ref->is_monitor;
	}
}

void mux_input_clear(struct mux_input *input)
{
	free(input->entries);
	free(input->schedule.nodes);
	free(input->schedule.items);
	free(input->schedule.claims);
	*input = (struct mux_input){ .schedule.random = input->schedule.random,
		                     .schedule.stretch = input->schedule.stretch };
}

struct layout {
	struct mux_input *input;
	size_t n_conflicts;
	struct conflict {
		const struct pmu_demand *demand;
		const struct mux_node *node; /* the deepest that holds its threads */
	} * conflicts;
};

/* Nodes are added in the order of a walk from the root, so it is its ancestors' last descendant. */
static int add_node(struct schedule *schedule, int parent)
{
	int node = (int)schedule->n_nodes++;

	schedule->nodes[node].parent = parent;
	for (int above = node; above >= 0; above = schedule->nodes[above].parent)
		schedule->nodes[above].last_descendant = node;
	return node;
}

/* Returns the schedule's node for them. A cgroup that has no group needs none of its own. */
static int add_groups(struct mux_input *input, const struct mux_node *from, int parent,
                      bool are_fixed)
{
	struct schedule *schedule = &input->schedule;
	int node = from->groups || parent < 0 ? add_node(schedule, parent) : parent;

	for (const struct mux_group *each = from->groups; each; each = each->next) {
		struct schedule_item *item = &schedule->items[schedule->n_items];

		input->entries[schedule->n_items++].group = each->group;
		*item = (struct schedule_item){ .node = node,
			                        .load = each->load,
			                        .size = group_size(each->group),
			                        .is_fixed = are_fixed,
			                        .due = each->due,
			                        .runs = !each->group->is_paused };
		if (!are_fixed)
			add_claims(input, each->group, item);
	}
	return node;
}

static int add_ancestors(struct mux_input *input, const struct mux_node *from)
{
	return from ? add_groups(input, from, add_ancestors(input, from->parent), true) : -1;
}

static void add_demand(struct mux_input *input, const struct pmu_demand *demand, int parent)
{
	struct schedule *schedule = &input->schedule;

	input->entries[schedule->n_items].demand = demand;
	schedule->items[schedule->n_items++] = (struct schedule_item){
		.node = add_node(schedule, parent), .load = demand->load, .is_for_thread = true
	};
	input->n_demands++;
}

static void add_subtree(const struct layout *layout, const struct mux_node *from, int parent)
{
	int node = add_groups(layout->input, from, parent, false);

	for (size_t i = 0; i < layout->n_conflicts; i++)
		if (layout->conflicts[i].node == from)
			add_demand(layout->input, layout->conflicts[i].demand, node);
	for (const struct mux_node *child = from->children; child; child = child->hh.next)
		add_subtree(layout, child, node);
}

static void find_conflicts(struct layout *layout, const struct mux_tree *tree,
                           const struct core_pmu *pmu)
{
	FOR_EACH_DEMAND ()
		if (demand->refcount && cpu_groups_conflict(tree, pmu, demand))
			layout->conflicts[layout->n_conflicts++] =
				(struct conflict){ demand, mux_tree_find(tree, demand->cgroup) };
}

static int allocate(struct mux_input *input, const struct mux_node *top, size_t n_demands)
{
	struct schedule *schedule = &input->schedule;
	size_t room = 1 + n_demands, n_refs = 0;

	FOR_EACH_GROUP_BENEATH (top) {
		n_refs += each->group->refcount;
		room++;
	}
	for (const struct mux_node *above = top->parent; above; above = above->parent)
		for (const struct mux_group *each = above->groups; each; each = each->next)
			room++;

	input->entries = calloc(room, sizeof(*input->entries));
	schedule->nodes = calloc(room, sizeof(*schedule->nodes));
	schedule->items = calloc(room, sizeof(*schedule->items));
	schedule->claims = calloc(n_refs + 1, sizeof(*schedule->claims));
	return input->entries && schedule->nodes && schedule->items && schedule->claims
	               ? 0
	               : pc_fail_no_memory();
}

int mux_input_build(struct mux_input *input, const struct mux_tree *tree,
                    const struct mux_node *top, const struct core_pmu *pmu)
{
	size_t n_demands = pmu ? HASH_COUNT(pmu_demands_first()) : 0;
	PC_AUTO(free) struct conflict *conflicts = calloc(n_demands + 1, sizeof(*conflicts));
	struct layout layout = { .input = input, .conflicts = conflicts };

	mux_input_clear(input);
	int r = conflicts ? allocate(input, top, n_demands) : pc_fail_no_memory();
	if (r != 0)
		return r;

	input->schedule.capacity = UINT_MAX;
	input->schedule.fit = pmu_loads_fit;
	input->schedule.pmu = pmu;
	input->schedule.reserved = tree->samplers;
	if (pmu)
		find_conflicts(&layout, tree, pmu);
	add_subtree(&layout, top, add_ancestors(input, top->parent));
	return 0;
}
