/* Facts about this machine that anyone can read. Each returns a new reference. */
#pragma once

#include <jansson.h>

json_t *machine_cpuinfo(void); /* the first processor's lines of /proc/cpuinfo */
json_t *machine_cpu(void);
json_t *machine_topology(void);
json_t *machine_caches(void);

/* Its name, or null on bare metal. */
json_t *machine_hypervisor(void);
