/* Lines on stderr, with a priority for the journal or a time and a label for a person. */
#pragma once

#include <syslog.h>

#include "proto/base.h"

/* Drops lines less urgent than this syslog priority. */
void log_set_threshold(int priority);

void log_line(int priority, const char *format, ...) PC_PRINTF(2);

/* For lines that a client can cause at will: a burst passes, and the rest is counted. */
void log_limited(int priority, const char *format, ...) PC_PRINTF(2);
