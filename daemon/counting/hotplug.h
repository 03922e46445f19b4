/* Keeps the counters of CPUs and cgroups going when CPUs go offline and come back. */
#pragma once

/* Listens to the kernel's device events. Where it may not, it warns and does without. */
void hotplug_start(void (*callback)(void));
void hotplug_stop(void);

/* For counters from an earlier daemon: CPUs may have come or gone while none was listening. */
void hotplug_catch_up(void);
