#include "daemon/counting/sampler_demand.h"

#include <utlist.h>

#include "daemon/counting/pmu_demand.h"

enum {
	/* More than any PMU has counters, and few enough for one load on a hybrid CPU. */
	AT_ONCE_MAX = PC_EVENTS_MAX / CORE_PMUS_MAX,
};

static struct sampler_demand {
	uid_t owner;
	char *cgroup;
	struct thread_scope scope;
	struct pmu_load *load;
	struct pmu_demand *demand; /* for its threads that have no groups */
	struct sampler_demand *prev, *next;
} * samplers;

static bool have_changed;

struct sampler_demand *sampler_demand_new(uid_t owner, pid_t tid, bool is_inherited,
                                          struct pmu_load *load)
{
	struct sampler_demand *sampler = load ? malloc(sizeof(*sampler)) : NULL;

	if (!sampler) {
		free(load);
		return NULL;
	}
	*sampler = (struct sampler_demand){
		.owner = owner, .cgroup = procfs_cgroup(tid), .scope.tid = tid, .load = load
	};
	if (is_inherited)
		thread_scope_inherit(&sampler->scope);
	thread_scope_find_ancestors(&sampler->scope);
	DL_APPEND(samplers, sampler);
	have_changed = true;
	return sampler;
}

void sampler_demand_free(struct sampler_demand *sampler)
{
	if (!sampler)
		return;
	DL_DELETE(samplers, sampler);
	have_changed = true;
	pmu_demand_release(sampler->demand);
	thread_scope_clear(&sampler->scope);
	free(sampler->load);
	free(sampler->cgroup);
	free(sampler);
}

void sampler_demands_locate(struct thread_scope *scope)
{
	if (samplers)
		thread_scope_find_ancestors(scope);
}

/* Different threads never compete, so the like samplers of a job's ranks need one counter. */
static bool can_share_room(struct sampler_demand *sampler, struct sampler_demand **others,
                           size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (pmu_loads_are_alike(sampler->load, others[i]->load) &&
		    !thread_scopes_overlap(&sampler->scope, &others[i]->scope))
			return true;
	return false;
}

struct pmu_load *sampler_demands_load_on(struct thread_scope *scope)
{
	struct sampler_demand *found[AT_ONCE_MAX];
	const struct pmu_load *loads[AT_ONCE_MAX];
	size_t count = 0;

	for (struct sampler_demand *each = samplers; each && count < AT_ONCE_MAX;
	     each = each->next) {
		if (!thread_scopes_overlap(&each->scope, scope) ||
		    can_share_room(each, found, count))
			continue;
		found[count] = each;
		loads[count++] = each->load;
	}
	return count ? pmu_loads_join(loads, count) : NULL;
}

bool sampler_demands_settle(void)
{
	if (!have_changed)
		return false;
	have_changed = false;
	for (struct sampler_demand *each = samplers; each; each = each->next) {
		pmu_demand_release(each->demand);
		each->demand = pmu_demand_hold(each->owner, each->cgroup,
		                               sampler_demands_load_on(&each->scope));
	}
	return true;
}
