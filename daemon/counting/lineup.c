#include "daemon/counting/lineup.h"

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

size_t rivals_loads(const struct group *rivals, const char *cgroup, bool only_running,
                    const struct load **ret)
{
	size_t count = 0;

	for (const struct group *group = rivals; group && count < PC_EVENTS_MAX;
	     group = group->next_rival)
		if (cgroup_holds(group->cgroup, cgroup) && !(only_running && group->is_paused))
			ret[count++] = group->load;
	return count;
}

bool lineup_has_demand(const struct lineup *lineup, const struct demand *demand)
{
	for (size_t i = 0; lineup->n_demands && i < lineup->schedule.n_items; i++)
		if (lineup->entries[i].demand == demand)
			return true;
	return false;
}

bool rivals_conflict(const struct group *rivals, const struct core_pmu *pmu,
                     const struct demand *demand)
{
	const struct load *loads[1 + PC_EVENTS_MAX];
	size_t count = rivals_loads(rivals, demand->cgroup, false, loads + 1);

	loads[0] = demand->load;
	return count && (!demand->load || !loads_fit(pmu, loads, 1 + count));
}

static const char *cgroup_of(const struct lineup_entry *entry)
{
	return entry->group ? entry->group->cgroup : entry->demand->cgroup;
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
	const struct lineup_entry *a = left, *b = right;
	int order = compare_cgroups(cgroup_of(a), cgroup_of(b));

	return order ? order : !a->group - !b->group;
}

/* A cgroup's first group makes its node, and each demand a leaf. makers has each node's entry. */
static int node_of(struct lineup *lineup, size_t item, struct lineup_entry *makers)
{
	struct schedule *schedule = &lineup->schedule;
	const struct lineup_entry *entry = &lineup->entries[item];
	int parent = item ? schedule->items[item - 1].node : 0;

	if (!cgroup_of(entry))
		return 0;
	while (parent && (!makers[parent].group ||
	                  !cgroup_holds(cgroup_of(&makers[parent]), cgroup_of(entry))))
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

static void add_claims(struct lineup *lineup, const struct group *group, struct schedule_item *item)
{
	struct schedule *schedule = &lineup->schedule;
	size_t first = schedule->n_claims;

	for (const struct tap *tap = group->taps; tap; tap = tap->next) {
		size_t i = first;

		while (i < schedule->n_claims && schedule->claims[i].owner != tap->owner)
			i++;
		if (i == schedule->n_claims)
			schedule->claims[schedule->n_claims++] = (struct schedule_claim){
				.item = item, .owner = tap->owner, .is_monitor = tap->is_monitor
			};
		lineup->has_monitors |= tap->is_monitor;
		lineup->has_users |= !tap->is_monitor;
	}
}

void lineup_clear(struct lineup *lineup)
{
	free(lineup->entries);
	free(lineup->schedule.nodes);
	free(lineup->schedule.items);
	free(lineup->schedule.claims);
	*lineup = (struct lineup){ .schedule.random = lineup->schedule.random };
}

static void add_entries(struct lineup *lineup, struct group *rivals, const struct core_pmu *pmu)
{
	size_t *count = &lineup->schedule.n_items;

	for (struct group *group = rivals; group; group = group->next_rival)
		lineup->entries[(*count)++].group = group;
	if (!pmu)
		return;

	FOR_EACH_DEMAND () {
		if (demand->references && rivals_conflict(rivals, pmu, demand)) {
			lineup->entries[(*count)++].demand = demand;
			lineup->n_demands++;
		}
	}
	qsort(lineup->entries, *count, sizeof(*lineup->entries), by_cgroup);
}

int lineup_build(struct lineup *lineup, struct group *rivals, const struct core_pmu *pmu)
{
	struct schedule *schedule = &lineup->schedule;
	size_t room = 1 + (pmu ? HASH_COUNT(demands_first()) : 0), n_taps = 0;

	lineup_clear(lineup);
	for (const struct group *group = rivals; group; group = group->next_rival, room++)
		n_taps += group->references;

	PC_AUTO(free) struct lineup_entry *makers = calloc(room, sizeof(*makers));
	lineup->entries = calloc(room, sizeof(*lineup->entries));
	schedule->nodes = calloc(room, sizeof(*schedule->nodes));
	schedule->items = calloc(room, sizeof(*schedule->items));
	schedule->claims = calloc(n_taps + 1, sizeof(*schedule->claims));
	if (!makers || !lineup->entries || !schedule->nodes || !schedule->items ||
	    !schedule->claims)
		return pc_fail_no_memory();

	schedule->capacity = UINT_MAX;
	schedule->fit = loads_fit;
	schedule->pmu = pmu;
	schedule->nodes[schedule->n_nodes++].parent = -1;
	add_entries(lineup, rivals, pmu);

	for (size_t i = 0; i < schedule->n_items; i++) {
		const struct lineup_entry *entry = &lineup->entries[i];
		struct schedule_item *item = &schedule->items[i];

		item->node = pmu ? node_of(lineup, i, makers) : 0;
		if (entry->demand) {
			item->load = entry->demand->load;
			item->is_for_thread = true;
		} else if (entry->group) {
			item->load = entry->group->load;
			item->size = group_size(entry->group);
			add_claims(lineup, entry->group, item);
		}
	}
	return 0;
}
