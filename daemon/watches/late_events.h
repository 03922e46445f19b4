/*
 * Carrying a watch target's totals over to other events, at a reload or a restart. An event that is
 * new to it is late: it has missed the start, and says so. From then on all events are also added
 * up a second time, so that a metric can be worked out over a span that all its events saw.
 */
#pragma once

#include "daemon/watches/watch_target.h"

/* Whether any totals of the one could go on in the other. */
bool evlists_share_event(const struct evlist *one, const struct evlist *other);

/* Fills in the message's tallies, from the interval that was just read. False without memory. */
bool watch_target_save_totals(struct obstack *arena, const struct watch_target *watched,
                              const struct interval *interval, Saved__Subject *saved);

/* Its evlist is the one that they are wanted for. Its elapsed time and usage must be set already.
 */
int watch_target_take_totals(struct obstack *arena, struct watch_target *watched,
                             const Saved__Subject *saved);

/* After a failure, the watch target is good only for freeing. */
int watch_target_change_events(struct watch_target *watched, const struct watch *watch);
