/* The half of attach() for processes and threads, whose groups are their own. */
#pragma once

#include "daemon/counting/attach_args.h"

int attach_tasks(const struct attach_args *args, struct counters *counters);
