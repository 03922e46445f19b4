/* From a request's bytes to its handler. */
#pragma once

#include "daemon/server/call.h"

/* Fills in call->request. */
int dispatch_unpack(struct call *call, const uint8_t *bytes, size_t size);

/* Whether it opens events, which for a large target calls for a fiber. */
bool dispatch_may_be_slow(const struct call *call);

/* Fills in call->reply, if only with an error. */
void dispatch(struct call *call);

/* In place of dispatch(), for a request whose client has gone. */
void dispatch_abandon(const struct call *call);

/* Whether it asks only for what the caller has already, which no quota may keep from it. */
bool dispatch_only_reads(const struct call *call);
