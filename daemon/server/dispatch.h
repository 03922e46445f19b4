/* From a request's bytes to its handler. */
#pragma once

#include "daemon/server/call.h"
#include "daemon/server/request_queue.h"

/* Fills in call->request. */
int dispatch_unpack(struct call *call, const uint8_t *bytes, size_t size);

/* A request that opens or reads events needs a fiber, since its target may be large. */
enum fiber_kind dispatch_fiber_kind(const struct call *call);

/* Fills in call->reply, if only with an error. */
void dispatch(struct call *call);

/* In place of dispatch(), for a request whose client has gone. */
void dispatch_abandon(const struct call *call);

/* Whether it asks only for what the caller has already, which no quota may keep from it. */
bool dispatch_only_reads(const struct call *call);
