/* Carrying a watch target's totals to the next daemon, or to a watch that has other events. */
#pragma once

#include "daemon/watches/watch_target.h"

/* The interval is what was just read, or NULL to read now. NULL without memory. */
Saved__Subject *watch_target_save(struct obstack *arena, struct watch_target *watched,
                                  const struct interval *interval);

/*
 * Once the watches have started. Returns the one that got the totals, or NULL if they are dropped,
 * because the watch no longer has that target or any of those events.
 */
struct watch_target *watch_target_restore(const uint8_t *message, size_t size);
