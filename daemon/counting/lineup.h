/* The groups that compete in one place, laid out as a schedule. */
#pragma once

#include "daemon/counting/demand.h"
#include "daemon/counting/group.h"
#include "daemon/counting/schedule.h"

struct lineup {
	struct schedule schedule;
	struct lineup_entry {
		struct group *group; /* or else */
		const struct demand *demand;
	} * entries;      /* one for each item */
	size_t n_demands; /* among them */
	bool has_monitors, has_users;
};

/*
 * rivals are linked through next_rival. On a CPU, which has a core PMU, their cgroups make the
 * tree, and the demands that conflict with them join it. A thread has none, and its groups must fit
 * each.
 */
int lineup_build(struct lineup *lineup, struct group *rivals, const struct core_pmu *pmu);
void lineup_clear(struct lineup *lineup);

bool lineup_has_demand(const struct lineup *lineup, const struct demand *demand);

/*
 * The loads of a CPU's groups that count while a thread of that cgroup runs there. It stops at
 * PC_EVENTS_MAX, which no PMU has room for.
 */
size_t rivals_loads(const struct group *rivals, const char *cgroup, bool only_running,
                    const struct load **ret);

/* Whether a CPU's groups would keep the threads of this demand from the counters. */
bool rivals_conflict(const struct group *rivals, const struct core_pmu *pmu,
                     const struct demand *demand);

/* Whether the second cgroup is the first or lies beneath it. A NULL first one holds them all. */
bool cgroup_holds(const char *outer, const char *inner);
