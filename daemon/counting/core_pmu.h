/* The PMUs of the CPU's cores, of which a hybrid CPU has several, and how each takes an event. */
#pragma once

#include "daemon/opener/request.h"
#include "proto/cpuset.h"

enum {
	CORE_PMUS_MAX = 4,
	TOPDOWN_EVENTS_MAX = 8,
};

/* The type of a raw event that is for every core PMU. On Intel, PERF_TYPE_RAW names the first. */
#define ENCODING_ANY_CORE_PMU UINT32_MAX

struct core_pmu {
	uint32_t type;
	struct pc_cpuset cpus; /* empty for all */

	/* Its top-down events, which take no counter, and the slots event that must lead them. */
	size_t n_topdown;
	uint64_t topdown_configs[TOPDOWN_EVENTS_MAX];
	struct encoding slots;

	/* What available_counters.h last found. */
	struct pmu_load *outsiders; /* what the NMI watchdog and other tools hold; may be NULL */
	unsigned general;           /* counters that they leave, for any event */
	unsigned dedicated;         /* the same, for one event only */
	uint64_t dedicated_events;  /* bit i: one of those is for the generic event i */
};

extern struct core_pmu core_pmus[CORE_PMUS_MAX];
extern size_t n_core_pmus;

/* NULL if there are too many. */
struct core_pmu *core_pmus_add(uint32_t type, const struct pc_cpuset *cpus);
struct core_pmu *core_pmu_of_cpu(int cpu);

/* The first that is online, or -1. */
int core_pmu_first_cpu(const struct core_pmu *pmu);

/* Whether it is an event of any core PMU; how many of them are. */
bool encoding_is_on_core(const struct encoding *event);
unsigned encodings_on_core(const struct encoding *events, size_t count);

/* Whether it is one of this PMU's. */
bool core_pmu_counts(const struct core_pmu *pmu, const struct encoding *event);

/* How many take a counter of a core PMU, which top-down events do not. */
unsigned encodings_on_counters(const struct encoding *events, size_t count);

/* If any is a top-down event, the slots event that must lead its group. Else NULL. */
const struct encoding *encodings_slots_leader(const struct encoding *events, size_t count);
bool encoding_is_slots(const struct encoding *event);

/*
 * Groups of events as one core PMU takes them. Bit i of members says that event i joins the group
 * of event i - 1. An event of another core PMU has a stand-in, which only keeps the time. Returns
 * the stand-ins, a bit for each.
 */
uint64_t core_pmu_encode(const struct core_pmu *pmu, const struct encoding *events, size_t count,
                         uint64_t members, struct encoding *ret);
