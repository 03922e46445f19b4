/* Keeps the counters of CPUs and cgroups going when CPUs go offline and come back. */
#pragma once

/*
 * Listens to the kernel's device events, which also tell of PMUs that come and go. Where it may
 * not, it warns and does without.
 */
void hotplug_start(void (*after_cpus)(void), void (*after_pmus)(void));
void hotplug_stop(void);

/* For counters from an earlier daemon: CPUs may have come or gone while none was listening. */
void hotplug_catch_up(void);
