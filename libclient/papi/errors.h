/* PAPI's error codes, and telling a program that never looks at them. */
#pragma once

#include <papi.h>

#include "libclient/papi_private/papi_private.h"

/* Notes the code for PAPI_perror(), and returns it. */
int papi_fail(int error);

/* The PAPI code for a negative errno of libpcclient's. */
int papi_code_of(int result);

/* For a failure that leaves the program without numbers: also says why, once, on stderr. */
#define papi_fail_loudly(error, ...) (pc_warn(PC_TOPIC_FAILURE, __VA_ARGS__), papi_fail(error))

extern PAPI_debug_option_t papi_debug;
