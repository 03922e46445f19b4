/* What pcctl and the adapter that it loads by default tell each other. */
#pragma once

/* It is set if the user did not ask for the adapter. */
#define PC_DEFAULT_ADAPTER_VARIABLE "PC_REGIONS_BY_DEFAULT"

/* A call of this region says that the adapter has stopped: see openmp/fork_rate.h. */
#define PC_UNTIMED_REGION "(later parallel regions are not timed)"
