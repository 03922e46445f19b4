/* From a request's bytes to its handler. */
#pragma once

#include "daemon/server/call.h"

/* Fills in call->reply, or fails with a message. -EPROTO means that the bytes made no sense. */
int dispatch(struct call *call, const uint8_t *bytes, size_t size);
