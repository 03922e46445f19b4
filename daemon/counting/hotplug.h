/* Keeps the counters of CPUs and cgroups going when CPUs go offline and come back. */
#pragma once

/* Listens to the kernel's device events. Where it may not, it warns and does without. */
void hotplug_start(void (*after_change)(void));
void hotplug_stop(void);
