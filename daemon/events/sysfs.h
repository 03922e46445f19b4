/* Events that a PMU describes itself: "pmu/name/", "pmu/event=0x3c,umask=1/", or a bare name. */
#pragma once

#include "daemon/events/event_code.h"

int sysfs_resolve(const char *name, struct event_code *ret);
void sysfs_visit(event_visitor *visit);

/* Checks what it can of a name with slashes without looking at its PMU. */
int sysfs_check_form(const char *name);
