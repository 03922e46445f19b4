/* The one lock over the layer's tables. Reading a running set never takes it. */
#pragma once

#include "proto/base.h"

/* It nests, its holder cannot be cancelled, and a forked child finds it free. */
bool papi_lock(void);
void papi_unlock_at_exit(const bool *held);

/* Until the end of the block. */
#define PAPI_LOCKED PC_AUTO(papi_unlock) const bool held_ = papi_lock()

/* How often this process has been forked from the first. */
extern unsigned papi_forks;
