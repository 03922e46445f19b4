/* From what a client asked for to a selection. */
#pragma once

#include "daemon/sessions/selection.h"

/* A list of events is taken whole or not at all. With neither events nor metrics, the default. */
int wish_select(const struct client *client, const struct target *target, const char *events,
                const char *metric_names, struct selection **ret);
