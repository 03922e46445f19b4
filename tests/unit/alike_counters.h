/* For a schedule whose counters are all alike, so that only its capacity limits it. */
#pragma once

#include "daemon/counting/constraints.h"

static inline bool any_fit(const struct core_pmu *pmu, const struct pmu_load *const *loads,
                           size_t count)
{
	(void)pmu, (void)loads;
	return count;
}
