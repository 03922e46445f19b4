/* Reading a file in pprof's format. */
#pragma once

#include "cli/profile/stacks.h"

/* Adds a file's stacks. All files must be of one event. */
int pprof_read(struct stacks *stacks, const char *path);
