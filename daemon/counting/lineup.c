#include "daemon/counting/lineup.h"

#include <string.h>

#include "proto/error.h"

bool cgroup_holds(const char *outer, const char *inner)
{
	if (!outer || strcmp(outer, "/") == 0)
		return true;
	return inner && strncmp(outer, inner, strlen(outer)) == 0 &&
	       strchr("/", inner[strlen(outer)]);
}

/* With the slash before all other characters, a cgroup's descendants come directly after it. */
static int by_cgroup(const void *left, const void *right)
{
	const char *a = (*(struct group *const *)left)->cgroup,
		   *b = (*(struct group *const *)right)->cgroup;

	if (!a || !b)
		return !b - !a;
	for (; *a && *a == *b; a++, b++)
		continue;
	return (*a == '/' ? 1 : 2 * (unsigned char)*a) - (*b == '/' ? 1 : 2 * (unsigned char)*b);
}

/* The first group of each cgroup makes its node: node i + 1 for item i. */
static int node_of(struct lineup *lineup, size_t item)
{
	struct schedule *schedule = &lineup->schedule;
	const char *cgroup = lineup->groups[item]->cgroup;
	int node = item ? schedule->items[item - 1].node : 0;

	if (item && by_cgroup(&lineup->groups[item - 1], &lineup->groups[item]) == 0)
		return node;
	while (node && !cgroup_holds(lineup->groups[node - 1]->cgroup, cgroup))
		node = schedule->nodes[node].parent;
	schedule->nodes[item + 1].parent = node;
	return (int)item + 1;
}

static unsigned general_counters(const struct group *group, unsigned *dedicated)
{
	unsigned size = group_size(group);

	for (size_t i = 0; i < group->n_members; i++) {
		unsigned kind = encoding_dedicated(&group->members[i].encoding) & *dedicated;

		*dedicated &= ~kind;
		size -= kind != 0;
	}
	return size;
}

static void add_claims(struct schedule *schedule, const struct group *group,
                       struct schedule_item *item)
{
	size_t first = schedule->n_claims;

	for (const struct tap *tap = group->taps; tap; tap = tap->next) {
		size_t i = first;

		while (i < schedule->n_claims && schedule->claims[i].owner != tap->owner)
			i++;
		if (i == schedule->n_claims)
			schedule->claims[schedule->n_claims++] = (struct schedule_claim){
				.item = item, .owner = tap->owner, .is_monitor = tap->is_monitor
			};
	}
}

void lineup_clear(struct lineup *lineup)
{
	free(lineup->groups);
	free(lineup->schedule.nodes);
	free(lineup->schedule.items);
	free(lineup->schedule.claims);
	*lineup = (struct lineup){ .schedule.random = lineup->schedule.random };
}

int lineup_build(struct lineup *lineup, struct group *rivals, bool on_cpu, unsigned dedicated)
{
	struct schedule *schedule = &lineup->schedule;
	size_t n_groups = 0, n_taps = 0;

	lineup_clear(lineup);
	for (const struct group *group = rivals; group; group = group->next_rival, n_groups++)
		n_taps += group->references;

	lineup->groups = calloc(n_groups + 1, sizeof(*lineup->groups));
	schedule->nodes = calloc(n_groups + 1, sizeof(*schedule->nodes));
	schedule->items = calloc(n_groups + 1, sizeof(*schedule->items));
	schedule->claims = calloc(n_taps + 1, sizeof(*schedule->claims));
	if (!lineup->groups || !schedule->nodes || !schedule->items || !schedule->claims)
		return pc_fail_no_memory();

	for (struct group *group = rivals; group; group = group->next_rival)
		lineup->groups[schedule->n_items++] = group;
	if (on_cpu)
		qsort(lineup->groups, n_groups, sizeof(*lineup->groups), by_cgroup);

	schedule->nodes[0].parent = -1;
	for (size_t i = 0; i < n_groups; i++) {

		schedule->items[i] =
			(struct schedule_item){ .node = on_cpu ? node_of(lineup, i) : 0,
			                        .size = general_counters(lineup->groups[i],
			                                                 &dedicated) };
		add_claims(schedule, lineup->groups[i], &schedule->items[i]);
	}
	return 0;
}
