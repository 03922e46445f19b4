/* The half of attach() for processes and threads, whose groups are their own. */
#pragma once

#include "daemon/counting/attachment.h"

int attach_tasks(const struct attachment *attachment, struct counters *counters);
