/* The groups that compete in one place, laid out as a schedule. */
#pragma once

#include "daemon/counting/group.h"
#include "daemon/counting/schedule.h"

struct lineup {
	struct schedule schedule;
	struct group **groups; /* one for each item */
};

/*
 * rivals are linked through next_rival. On a CPU their cgroups make the tree. On a thread, the
 * first event of each kind in dedicated takes no general counter.
 */
int lineup_build(struct lineup *lineup, struct group *rivals, bool on_cpu, unsigned dedicated);
void lineup_clear(struct lineup *lineup);

/* Whether the second cgroup is the first or lies beneath it. A NULL first one holds them all. */
bool cgroup_holds(const char *outer, const char *inner);
