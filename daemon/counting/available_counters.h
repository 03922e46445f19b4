/*
 * What the NMI watchdog and other tools hold of a core PMU. Opening a group does not show that, so
 * test runs find out what really runs. They take only counters that nobody else wants.
 */
#pragma once

#include "daemon/counting/constraints.h"

/* A number of general counters, and a bit for each of cycles, instructions and ref-cycles. */
struct counter_set {
	unsigned general, dedicated;
};

/* What outsiders are taken to hold; and taking that from the last daemon, without a test run. */
struct counter_set available_counters_held(const struct core_pmu *pmu);
void available_counters_assume(struct core_pmu *pmu, struct counter_set held);

/*
 * Brings the PMU's outsiders and free counters up to date, and tells if they changed. own is what
 * the daemon has running on core_pmu_first_cpu().
 */
bool available_counters_measure(struct core_pmu *pmu, const struct pmu_load *const *own,
                                size_t n_own);

void available_counters_forget(void);
