/* How far the library has been initialised. */
#pragma once

#include "libclient/papi/errors.h"

/* The bits that PAPI_is_initialized() gives. */
extern _Atomic int papi_level;

/* Each one frees all handles for other sets. */
extern _Atomic unsigned papi_shutdowns;

static inline int papi_check_init(void)
{
	return papi_level ? PAPI_OK
	                  : papi_fail_loudly(PAPI_ENOINIT,
	                                     "call PAPI_library_init() before other calls");
}
