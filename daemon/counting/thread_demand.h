/*
 * Keeps the demand of one thread's groups, and of the samplers beside them, true to what they do.
 *
 * What is foreseen can be wrong: a thread also has the groups that it inherited, it may move to
 * another cgroup, and outsiders come and go. So as a backstop, a group that is enabled and hardly
 * runs makes its thread demand every counter of the cgroup that it is in by then, until it stops
 * losing time.
 *
 * The holder of a counter set also disables it at will. Its demand then lapses, until it is seen
 * enabled again.
 */
#pragma once

#include "daemon/counting/mux_group.h"
#include "daemon/counting/pmu_demand.h"
#include "daemon/counting/thread_scope.h"

/* Start from zero. */
struct thread_demand {
	struct mux_group *groups;
	bool may_lapse;

	struct thread_scope scope;
	struct pmu_load *samplers; /* what those hold on its threads; may be NULL */
	bool has_other_samplers;   /* than when its groups were set */

	struct pmu_demand *demand;
	bool is_starved;
	unsigned n_tries; /* at finding the cgroup where that is */
	uint64_t last_enabled_ns, patience_ns;
	struct thread_demand *prev, *next;
};

/* NULL ends it. After this or the check, call mux_replan() before returning to the loop. */
void thread_demand_set(struct thread_demand *thread, pid_t tid, struct mux_group *groups);

/* After samplers have come or gone. No group may have left since its thread was last set. */
void thread_demands_follow_samplers(void);

bool thread_demands_exist(void);

/* Looks at as many threads as it can in a moment. Returns whether one was newly starved. */
bool thread_demands_check(void);
