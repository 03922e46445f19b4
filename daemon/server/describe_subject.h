/* One watch target, as its caller may see it. */
#pragma once

#include "daemon/server/handlers.h"
#include "daemon/watches/watch_target.h"

/* The interval is what was just read of it. Subject.watch is left to the caller. */
Pcd__Subject *describe_subject(struct call *call, const struct watch_target *watched,
                               const struct interval *interval);
