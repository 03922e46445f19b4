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

size_t cpu_groups_loads(const struct mux_group *groups, const char *cgroup, bool only_running,
                        const struct pmu_load **ret)
{
	size_t count = 0;

	for (const struct mux_group *each = groups; each && count < PC_EVENTS_MAX;
	     each = each->next)
		if (cgroup_holds(each->cgroup, cgroup) && !(only_running && each->group->is_paused))
			ret[count++] = each->load;
	return count;
}

bool mux_input_has_demand(const struct mux_input *input, const struct pmu_demand *demand)
{
	for (size_t i = 0; input->n_demands && i < input->schedule.n_items; i++)
		if (input->entries[i].demand == demand)
			return true;
	return false;
}

bool cpu_groups_conflict(const struct mux_group *groups, const struct core_pmu *pmu,
                         const struct pmu_demand *demand)
{
	const struct pmu_load *loads[1 + PC_EVENTS_MAX];
	size_t count = cpu_groups_loads(groups, demand->cgroup, false, loads + 1);

	loads[0] = demand->load;
	return count && (!demand->load || !pmu_loads_fit(pmu, loads, 1 + count));
}

/* With the slash before all other characters, a cgroup's descendants come directly after it. */
static int compare_cgroups(const char *a, const char *b)
{
	if (!a || !b)
		return !b - !a;
	for (; *a && *a == *b; a++, b++)
		continue;
	return (*a == '/' ? 1 : 2 * (unsigned char)*a) - (*b == '/' ? 1 : 2 * (unsigned char)*b);
}

static int by_cgroup(const void *left, const void *right)
{
	const struct mux_input_entry *a = left, *b = right;
	int order = compare_cgroups(a->cgroup, b->cgroup);

	return order ? order : !a->group - !b->group;
}

/* A cgroup's first group makes its node, and each demand a leaf. makers has each node's entry. */
static int node_of(struct mux_input *input, size_t item, struct mux_input_entry *makers)
{
	struct schedule *schedule = &input->schedule;
	const struct mux_input_entry *entry = &input->entries[item];
	int parent = item ? schedule->items[item - 1].node : 0;

	if (!entry->cgroup)
		return 0;
	while (parent &&
	       (!makers[parent].group || !cgroup_holds(makers[parent].cgroup, entry->cgroup)))
		parent = schedule->nodes[parent].parent;
	if (parent && by_cgroup(&makers[parent], entry) == 0)
		return parent;

	int node = (int)schedule->n_nodes++;
	makers[node] = *entry;
	schedule->nodes[node].parent = parent;
	for (int above = node; above >= 0; above = schedule->nodes[above].parent)
		schedule->nodes[above].last_descendant = node;
	return node;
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
	*input = (struct mux_input){ .schedule.random = input->schedule.random };
}

static void add_entries(struct mux_input *input, const struct mux_group *groups,
                        const struct core_pmu *pmu)
{
	size_t *count = &input->schedule.n_items;

	for (const struct mux_group *each = groups; each; each = each->next)
		input->entries[(*count)++] =
			(struct mux_input_entry){ .group = each->group, .cgroup = each->cgroup };
	if (!pmu)
		return;

	FOR_EACH_DEMAND () {
		if (demand->refcount && cpu_groups_conflict(groups, pmu, demand)) {
			input->entries[(*count)++] =
				(struct mux_input_entry){ .demand = demand,
				                          .cgroup = demand->cgroup };
			input->n_demands++;
		}
	}
	qsort(input->entries, *count, sizeof(*input->entries), by_cgroup);
}

int mux_input_build(struct mux_input *input, const struct mux_group *groups,
                    const struct core_pmu *pmu)
{
	struct schedule *schedule = &input->schedule;
	size_t room = 1 + (pmu ? HASH_COUNT(pmu_demands_first()) : 0), n_refs = 0;

	mux_input_clear(input);
	for (const struct mux_group *each = groups; each; each = each->next, room++)
		n_refs += each->group->refcount;

	PC_AUTO(free) struct mux_input_entry *makers = calloc(room, sizeof(*makers));
	input->entries = calloc(room, sizeof(*input->entries));
	schedule->nodes = calloc(room, sizeof(*schedule->nodes));
	schedule->items = calloc(room, sizeof(*schedule->items));
	schedule->claims = calloc(n_refs + 1, sizeof(*schedule->claims));
	if (!makers || !input->entries || !schedule->nodes || !schedule->items || !schedule->claims)
		return pc_fail_no_memory();

	schedule->capacity = UINT_MAX;
	schedule->fit = pmu_loads_fit;
	schedule->pmu = pmu;
	schedule->nodes[schedule->n_nodes++].parent = -1;
	add_entries(input, groups, pmu);

	for (size_t i = 0; i < schedule->n_items; i++) {
		const struct mux_input_entry *entry = &input->entries[i];
		struct schedule_item *item = &schedule->items[i];

		item->node = pmu ? node_of(input, i, makers) : 0;
		if (entry->demand) {
			item->load = entry->demand->load;
			item->is_for_thread = true;
		} else if (entry->group) {
			item->load = entry->group->mux_group->load;
			item->size = group_size(entry->group);
			add_claims(input, entry->group, item);
		}
	}
	return 0;
}
