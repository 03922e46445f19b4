/*
 * The counters that profiles sample with. They are part of the plan and of the demand of every
 * thread that has them.
 *
 * A sampler takes no turns. The kernel writes no records for a paused event, so a profile would
 * miss the mappings and the births that its later samples need. Groups take turns on the counters
 * that are left. One that cannot fit beside a sampler has its turn alone, and then the kernel
 * rotates the two.
 */
#pragma once

#include "daemon/counting/constraints.h"
#include "daemon/counting/thread_scope.h"

struct sampler_demand;

/*
 * Takes the load. The second accepts NULL, which the first gives without memory. After either, call
 * mux_replan() before returning to the loop.
 */
struct sampler_demand *sampler_demand_new(uid_t owner, pid_t tid, bool is_inherited,
                                          struct pmu_load *load);
void sampler_demand_free(struct sampler_demand *sampler);

/* For a new scope, so that it can be compared with the samplers that there are. */
void sampler_demands_locate(struct thread_scope *scope);

/* What samplers hold on the threads of this scope, for free(). NULL if they hold nothing. */
struct pmu_load *sampler_demands_load_on(struct thread_scope *scope);

/* Returns whether any has come or gone since the last call, and then renews their demands. */
bool sampler_demands_settle(void);
