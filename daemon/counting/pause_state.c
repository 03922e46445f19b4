#include "daemon/counting/pause_state.h"

#include <string.h>

#include "daemon/events/pmu.h"

static bool is_paused;

bool pause_is_on(void)
{
	return is_paused;
}

void pause_set_on(bool is_on)
{
	is_paused = is_on;
}

static bool is_programmable_uncore(const struct pmu *pmu)
{
	static const char *const only_read[] = { "power", "cstate_", "free_running" };

	if (!pmu || !pmu->cpu_only)
		return false;
	for (size_t i = 0; i < PC_LENGTH(only_read); i++)
		if (strstr(pmu->name, only_read[i]))
			return false;
	return true;
}

bool group_is_on_uncore(const struct group *group)
{
	for (size_t i = 0; i < group->n_members; i++)
		if (is_programmable_uncore(pmu_by_type(group->members[i].encoding.type)))
			return true;
	return false;
}

bool pause_stops(const struct group *group)
{
	return is_paused && group->scope == GROUP_ON_CPU &&
	       (group->clock || group_is_on_uncore(group));
}

static void set_estimators(struct group *group, bool are_paused)
{
	for (struct counter_ref *ref = group->counter_refs; ref; ref = ref->next)
		estimator_set_paused(&ref->estimator, &ref->member->latest, are_paused);
}

void pause_stop_group(struct group *group)
{
	if (group->clock)
		group_read(group->clock);
	group_pause(group);
	set_estimators(group, true);
}

void pause_release_group(struct group *group)
{
	if (!group->counter_refs || !group->counter_refs->estimator.is_paused)
		return;
	if (group->clock)
		group_read(group->clock);
	group_read(group);
	set_estimators(group, false);
}
