/*
 * The events of the watches, checked without the opener's help, and so also for --check-config.
 * One file serves machines of many kinds. So a mistake is what would be wrong on any of them, and
 * whatever else this one cannot count is only left out.
 */
#pragma once

#include "daemon/sessions/config.h"

/* Fails at the first mistake, and logs a warning for each setting that cannot have its effect. */
int watches_check(const struct config *draft);

/* Logs a warning for each event that will be left out, as far as that shows without a trial. */
void watches_warn_of_missing(const struct config *draft);
