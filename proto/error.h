/*
 * A failure is a negative errno plus one sentence, kept per thread, that names the cause and
 * the remedy. The code that knows the cause writes the sentence; callers pass the number up.
 */
#pragma once

#include "proto/base.h"

enum {
	PC_MESSAGE_SIZE = 512,
};

/* The arguments may include the previous message, to put context in front of it. */
void pc_error_set(const char *format, ...) PC_PRINTF(1);
void pc_error_clear(void);

/* The same without a copy, for a failure that repeats on a hot path. The text must last. */
void pc_error_point_to(const char *text);

/* Empty when no failure has been described. */
const char *pc_error_message(void);

/* The "why" of "cannot count NAME: why", for a list that shows the name already. */
const char *pc_message_cause(const char *text);

/* Describes a failure and yields its code: return pc_fail(-EINVAL, "..."). */
#define pc_fail(code, ...)                 \
	__extension__({                    \
		int code_ = (code);        \
		pc_error_set(__VA_ARGS__); \
		code_;                     \
	})

static inline int pc_fail_no_memory(void)
{
	return pc_fail(-ENOMEM, "out of memory");
}

static inline int pc_fail_no_descriptors(void)
{
	return pc_fail(-EDQUOT, "pcd has run out of descriptors; stop some sessions, or raise its "
	                        "limit on open files");
}

/* Between a negative errno and the wire's Error.Code, which no architecture renumbers. */
int pc_error_to_wire(int error);
int pc_error_from_wire(int code);
