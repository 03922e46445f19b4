/* Keeps CPU and cgroup sessions counting when CPUs go offline and come back. */
#pragma once

/* Listens to the kernel's device events. Where it may not, it warns and does without. */
void hotplug_start(void);
void hotplug_stop(void);
