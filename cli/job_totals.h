/* What the watches have counted of one batch job. */
#pragma once

#include <jansson.h>

#include "libclient/requests/channel.h"

/* A result document, as a new reference. An empty id is the caller's own job. */
int job_totals_fetch(struct pc_channel *channel, const char *id, json_t **ret);
