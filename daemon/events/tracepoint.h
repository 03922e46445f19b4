/* Kernel tracepoints, "subsystem:name". */
#pragma once

#include "daemon/events/event_code.h"

#define TRACEPOINT_FOLDER "/sys/kernel/tracing/events"

/* Only root may read tracefs, so the daemon reads all the ids before it gives root up. */
void tracepoints_load(const char *folder);
void tracepoints_unload(void);
bool tracepoints_known(void);

int tracepoint_resolve(const char *name, struct event_code *ret);
void tracepoints_visit(event_visitor *visit);
