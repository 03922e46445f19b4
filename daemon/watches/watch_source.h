/*
 * Under the BPF method, a watch on cgroups keeps its events open on every CPU for as long as it
 * lasts. They have to be there before a cgroup is, if its first instruction is to be counted.
 */
#pragma once

#include "daemon/watches/watch_table.h"

/* If this fails, the watch uses the kernel's cgroup events. */
void watch_source_open(struct watch *watch);
void watch_source_close(struct watch *watch);
