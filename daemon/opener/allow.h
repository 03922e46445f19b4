/* Which events may be opened, and for whom. */
#pragma once

#include "daemon/opener/request.h"

/*
 * Learns the machine's PMUs from a folder such as /sys/bus/event_source/devices. Its name must
 * last, since it is read again when a monitor asks for an unknown PMU.
 */
void allow_learn_pmus(const char *folder);

enum refusal allow_event(const struct client *client, const struct encoding *event);

/* Whether the event takes one of a CPU core's counters. */
bool allow_is_on_core(const struct encoding *event);
