/* The groups that compete in one context, laid out as a schedule. */
#pragma once

#include "daemon/counting/mux_tree.h"
#include "daemon/counting/pmu_demand.h"
#include "daemon/counting/schedule.h"

struct mux_input {
	struct schedule schedule;
	struct mux_input_entry {
		struct group *group; /* or else */
		const struct pmu_demand *demand;
	} * entries;      /* one for each item */
	size_t n_demands; /* among them */
	bool has_monitors, has_users;
};

/*
 * Of top's subtree. The groups above it are there too, but are fixed as they are now. On a CPU,
 * which has a core PMU, the demands that conflict with the groups join them. A thread has none, and
 * its groups must fit each.
 */
int mux_input_build(struct mux_input *input, const struct mux_tree *tree,
                    const struct mux_node *top, const struct core_pmu *pmu);
void mux_input_clear(struct mux_input *input);

bool mux_input_has_demand(const struct mux_input *input, const struct pmu_demand *demand);

/* Whether a CPU's groups would keep the threads of this demand from the counters. */
bool cpu_groups_conflict(const struct mux_tree *tree, const struct core_pmu *pmu,
                         const struct pmu_demand *demand);

/* Whether the second cgroup is the first or lies beneath it. A NULL first one holds them all. */
bool cgroup_holds(const char *outer, const char *inner);
