/*
 * Whether root has paused the watches, so that a tool which programs the PMU itself can have it,
 * and which groups that stops. mux_pause.h begins and ends a pause.
 */
#pragma once

#include "daemon/counting/group.h"

bool pause_is_on(void);
void pause_set_on(bool is_on);

/* Whether it takes a programmable counter outside the cores. Energy's registers are only read. */
bool group_is_on_uncore(const struct group *group);

/* Whether a pause is on that keeps this group from running. Nothing may enable such a group. */
bool pause_stops(const struct group *group);

/* Disables the group, and has its users book the time from now on as paused. */
void pause_stop_group(struct group *group);

/* Ends that booking, if it is going on. Call it once the group runs, or is taking turns. */
void pause_release_group(struct group *group);
