/* From the perf_event_attr that a program gave to the opener's request. */
#pragma once

#include "daemon/opener/request.h"

/*
 * Fills in the request's one event and its forwarded fields. Gives -EINVAL if the attr sets
 * anything that the request has no place for. Whether the rest is allowed is for the opener to say.
 */
int forwarded_attr_parse(const uint8_t *bytes, size_t size, bool leads, struct opener_request *ret);
