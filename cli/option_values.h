/* What each option does to a struct options. */
#pragma once

#include "cli/options.h"

/* The key is one of option_table.h. The argument may be changed, and must last. */
int option_apply(struct options *options, int key, char *argument) __attribute__((nonnull(1)));

/* What depends on several options, once all have been applied. */
int option_conclude(struct options *options);
