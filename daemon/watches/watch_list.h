/* The watches that the configuration asks for. */
#pragma once

#include "daemon/watches/watch.h"

/*
 * Puts the draft in force. A watch keeps the totals of the targets and events that it still has. A
 * failure changes nothing.
 */
int watch_list_adopt(const struct config *draft);
void watch_list_clear(void);

/*
 * Replaces each watch that gains or loses an event because a driver was loaded or unloaded. The
 * second does so only if the list of PMUs has changed.
 */
void watch_list_follow_pmus(void);
void watch_list_check_pmus(void);

/* In the order of the configuration. NULL past the last. */
struct watch *watch_list_at(size_t index);
