/*
 * The counters that threads want. The kernel serves CPU and cgroup groups before a thread's, so
 * those have to leave room. A thread may run on any CPU, and all of a user's threads in one cgroup
 * that want alike share one demand.
 */
#pragma once

#include <uthash.h>

#include "daemon/counting/constraints.h"

struct pmu_demand {
	struct pmu_load *load; /* NULL for every counter */
	char *cgroup;          /* where the threads run */
	bool is_new;           /* until pmu_demands_settle() */

	uid_t owner;
	unsigned refcount;
	char *key;
	UT_hash_handle hh;
};

/*
 * Takes the load, and gives a reference. That is NULL past the owner's limit, and without memory or
 * a cgroup. After either of these two, call mux_replan() before returning to the loop.
 */
struct pmu_demand *pmu_demand_hold(uid_t owner, const char *cgroup, struct pmu_load *load);
void pmu_demand_release(struct pmu_demand *demand);

/* One with no references is on its way out. */
#define FOR_EACH_DEMAND()                                                   \
	for (const struct pmu_demand *demand = pmu_demands_first(); demand; \
	     demand = demand->hh.next)
const struct pmu_demand *pmu_demands_first(void);

/* Frees those with no references. */
void pmu_demands_settle(void);
