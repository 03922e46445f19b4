/* The shared memory of a process's region totals. The daemon keeps it, and never reads it. */
#pragma once

#include "proto/base.h"

/* Each returns a new descriptor. The size is sealed, so that no mapping of it can ever fault. */
int region_shm_create(void);
int region_shm_open_read_only(int table);

uint64_t region_shm_memory(int table);
