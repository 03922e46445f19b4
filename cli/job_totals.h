/* What the watches have counted of one batch job. */
#pragma once

#include "libclient/requests/channel.h"
#include "libclient/results/result.h"

/* An empty id is the caller's own job. */
int job_totals_fetch(struct pc_channel *channel, const char *id, struct pc_arena *arena,
                     struct pc_result **ret);
