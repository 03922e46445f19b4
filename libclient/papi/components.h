/* The two components: the CPU's, and that of software-defined events. */
#pragma once

#include <papi.h>

/* What the daemon says of the CPU's, without counting its events, which takes a while. */
const PAPI_component_info_t *cpu_component(void);
