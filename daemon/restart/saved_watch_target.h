/* The watches' totals, into the state log and out of it. Their descriptors are never stored. */
#pragma once

#include "daemon/watches/watch.h"

/* The interval is what was just read, or NULL to read now. */
void watch_target_save(struct watch_target *watched, const struct interval *interval);

/* Once the watches have started. Totals of a watch that has changed are dropped. */
void watch_target_restore(uint64_t id, const uint8_t *message, size_t size);
