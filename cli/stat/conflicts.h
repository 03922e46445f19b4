/* The options of "pcctl stat" that do not go together. */
#pragma once

#include "cli/options.h"

/* They are refused now, rather than after the command has run. */
int stat_check_options(const struct options *options);
