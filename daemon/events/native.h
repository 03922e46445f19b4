/* The vendors' own event names, from libpfm4: "INST_RETIRED:ANY_P", "skx::L2_RQSTS.MISS". */
#pragma once

#include "daemon/events/event_code.h"

int native_resolve(const char *name, struct event_code *ret);

/* Whether any CPU that libpfm4 knows has an event of this name. */
bool native_exists_anywhere(const char *name);

/* Visits the events of the CPU's cores. libpfm4 trusts CPUID, so they may not exist. */
void native_visit(event_visitor *visit);

/* libpfm4's name for the CPU's cores, such as "skx"; empty for a CPU that it does not know. */
const char *native_model(void);

void native_forget(void);
