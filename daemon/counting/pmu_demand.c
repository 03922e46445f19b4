#include "daemon/counting/pmu_demand.h"

#include <inttypes.h>
#include <string.h>

enum {
	/* Each is work for every CPU's plan. This allows a job on each CPU of a large node. */
	DEMANDS_PER_OWNER = 256,
};

static struct pmu_demand *demands;

static size_t count_of(uid_t owner)
{
	size_t count = 0;

	FOR_EACH_DEMAND ()
		count += demand->owner == owner && demand->refcount;
	return count;
}

static void pmu_demand_free(struct pmu_demand *demand)
{
	free(demand->load);
	free(demand->cgroup);
	free(demand->key);
	free(demand);
}

PC_DEFINE_AUTO(struct pmu_demand *, pmu_demand_free)

struct pmu_demand *pmu_demand_hold(uid_t owner, const char *cgroup, struct pmu_load *load)
{
	PC_AUTO(pmu_demand_free) struct pmu_demand *fresh = calloc(1, sizeof(*fresh));
	struct pmu_demand *demand;
	uint64_t classes = 0;
	char *key;

	if (!fresh) {
		free(load);
		return NULL;
	}
	fresh->load = load;
	fresh->owner = owner;
	for (size_t pmu_index = 0; load && pmu_index < n_core_pmus; pmu_index++)
		classes += load->classes[pmu_index];
	if (!cgroup || !(fresh->cgroup = strdup(cgroup)) ||
	    asprintf(&key, "%u %" PRIx64 " %s", owner, classes, cgroup) < 0)
		return NULL;
	fresh->key = key;

	HASH_FIND_STR(demands, key, demand);
	if (!demand && count_of(owner) >= DEMANDS_PER_OWNER)
		return NULL;
	if (!demand) {
		demand = PC_MOVE(fresh);
		demand->is_new = true;
		HASH_ADD_KEYPTR(hh, demands, key, strlen(key), demand);
	}
	demand->refcount++;
	return demand;
}

void pmu_demand_release(struct pmu_demand *demand)
{
	if (demand)
		demand->refcount--;
}

const struct pmu_demand *pmu_demands_first(void)
{
	return demands;
}

void pmu_demands_settle(void)
{
	for (struct pmu_demand *demand = demands, *next; demand; demand = next) {
		next = demand->hh.next;
		demand->is_new = false;
		if (!demand->refcount) {
			HASH_DEL(demands, demand);
			pmu_demand_free(demand);
		}
	}
}
