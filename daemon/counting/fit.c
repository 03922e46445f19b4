#include "daemon/counting/fit.h"

#include <sys/param.h>

#include "daemon/counting/rotation.h"
#include "proto/error.h"

static unsigned general_counters_for(const struct encoding *events, size_t count, struct room room)
{
	unsigned kinds = 0;

	for (size_t i = 0; i < count; i++)
		kinds |= encoding_dedicated(&events[i]) & room.dedicated;
	return encodings_on_core(events, count) - (unsigned)__builtin_popcount(kinds);
}

bool group_fits_beside_budget(const struct encoding *events, size_t count)
{
	struct room room = rotations_room_for_task(NULL);

	for (const struct core *core = cores; core < cores + n_cores; core++)
		room.shared = MAX(room.shared, rotations_budget(core));
	return general_counters_for(events, count, room) <= room_capacity(room);
}

int group_check_fit(const struct encoding *events, size_t count, bool on_cpus, const char *cgroup)
{
	unsigned size = encodings_on_core(events, count);

	if (size <= 1)
		return 0;
	for (const struct core *core = cores; on_cpus && core < cores + n_cores; core++)
		if (core->general && size > rotations_budget(core))
			return pc_fail(-EOPNOTSUPP,
			               "a group needs %u counters at once, and CPUs and cgroups "
			               "may hold %u of the %u that are free; split it, or raise "
			               "'shared_counters' in pcd.conf",
			               size, rotations_budget(core), core->general);
	if (on_cpus)
		return 0;

	struct room room = rotations_room_for_task(cgroup);
	size = general_counters_for(events, count, room);
	if (size > room_capacity(room))
		return pc_fail(-EOPNOTSUPP,
		               "a group needs %u general counters at once, but %u are free and "
		               "monitoring holds %u of those; split it",
		               size, room.general, room.shared);
	return 0;
}
