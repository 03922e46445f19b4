/*
 * Which events can have counters at the same time.
 *
 * Counters are not alike. Some take one event only, some events can use only some counters, others
 * take two, or need one of a few filter registers. Only the kernel's driver knows these rules, and
 * it applies them when a group is opened. So we open the events as one trial group, together with
 * what outsiders hold, and remember the answer. A trial never runs, and so disturbs nothing.
 *
 * Events that can use the same counters form a class, and an answer holds for any events of the
 * same classes. So few questions ever reach the kernel.
 */
#pragma once

#include "daemon/counting/core_pmu.h"

/* Events that want counters at the same time. */
struct pmu_load {
	uint64_t classes[CORE_PMUS_MAX]; /* on each core PMU, the sum of a random number for each
	                                  * class
	                                  */
	size_t count;
	uint64_t members; /* as for core_pmu_encode() */
	struct encoding events[];
};

/* For free(). NULL without memory. */
struct pmu_load *pmu_load_new(const struct encoding *events, size_t count, uint64_t members);

/* Several as one, for free(). NULL without memory, or with more events than any PMU has room for.
 */
struct pmu_load *pmu_loads_join(const struct pmu_load *const *loads, size_t count);

/* Whether they can all run at once on this core PMU, or with NULL, on each that is online. */
bool pmu_loads_fit(const struct core_pmu *pmu, const struct pmu_load *const *loads, size_t count);

/* The same for the events of one group, on each core PMU. */
bool events_fit(const struct encoding *events, size_t count);

/* Whether they can use the same counters. Either may be NULL, which is like only itself. */
bool pmu_loads_are_alike(const struct pmu_load *a, const struct pmu_load *b);

/* Whether one of its events is of this event's class, on the first core PMU. */
bool pmu_load_has_alike(const struct pmu_load *load, const struct encoding *event);

void constraints_forget(void);
