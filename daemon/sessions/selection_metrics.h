/* Adding metrics, and the events behind them, to a selection. */
#pragma once

#include "daemon/sessions/selection.h"

/* A metric that is named must be countable. A family takes what there is, and notes the rest. */
int selection_add_metrics(struct selection *selection, const struct client *client,
                          const struct target *target, const char *names);
