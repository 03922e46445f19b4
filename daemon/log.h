/* Lines on stderr, with a priority for the journal or a time and a label for a person. */
#pragma once

#include <syslog.h>

#include "proto/base.h"

/* Drops lines less urgent than this syslog priority. */
void log_set_threshold(int priority);

void log_line(int priority, const char *format, ...) PC_PRINTF(2);

/* Each warning is also written to this stream as a line, until the call is made with NULL. */
void log_copy_warnings(FILE *stream);

/* Start from zero. Each uid has its own, so that a flood hides nobody else's lines. */
struct log_limit {
	uint64_t burst_ends_ns;
	unsigned lines;
};

/* For lines that a client can cause at will: a burst passes, and the rest is counted. */
void log_within(struct log_limit *limit, int priority, const char *format, ...) PC_PRINTF(3);
#define log_limited(...) log_within(NULL, __VA_ARGS__)
