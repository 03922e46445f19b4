/*
 * The kernel's rings are locked memory, and all of them draw on the daemon's one RLIMIT_MEMLOCK.
 * The kernel allows a little beyond that limit. It is kept for essential rings, so that one huge
 * process or profile cannot take everyone's.
 */
#pragma once

#include "proto/base.h"

uint64_t memlock_limit(void);
uint64_t memlock_used(void);

/* Maps an event's ring. NULL, with errno, if there is no room. */
void *memlock_map(int fd, size_t size, int protection, bool is_essential);
void memlock_unmap(void *ring, size_t size);
