/* The components: the CPU's, that of software-defined events, and that of devices. */
#pragma once

#include <papi.h>

/* What the daemon says of the CPU's, without counting its events. */
const PAPI_component_info_t *cpu_component(void);
