/*
 * Adding metrics, and the events behind them, to an evlist. The two terms of a metric are in one
 * group, so that they take their turns together. Metrics that share a term share that group, for as
 * long as it fits.
 */
#pragma once

#include "daemon/sessions/evlist.h"

/*
 * A metric that is named must be countable. A metric group takes what there is, and notes the rest.
 * Without shares_rows, each metric has a group of its own.
 */
int evlist_add_metrics(struct evlist *evlist, const struct client *client,
                       const struct target *target, const char *names, bool shares_rows);
