/* The names that perf gives to the kernel's portable events, and its raw form, rNNNN. */
#pragma once

#include "daemon/events/event_code.h"

int generic_resolve(const char *name, struct event_code *ret);
void generic_visit(event_visitor *visit);

/* Their second names, such as cpu-cycles. NULL past the last. */
const char *generic_alias_at(size_t index);
