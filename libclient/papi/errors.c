#include "libclient/papi/errors.h"

PAPI_debug_option_t papi_debug;

static _Thread_local int last_error;

static char *const meanings[PAPI_NUM_ERRORS] = {
	[-PAPI_OK] = "No error",
	[-PAPI_EINVAL] = "An argument is not valid",
	[-PAPI_ENOMEM] = "Out of memory, or over a quota of pcd's",
	[-PAPI_ESYS] = "A system call failed, or pcd cannot be reached",
	[-PAPI_ECMP] = "The component cannot do that",
	[-PAPI_ECLOST] = "The events were not counted",
	[-PAPI_EBUG] = "A fault in the library",
	[-PAPI_ENOEVNT] = "The event is unknown, or cannot be counted here",
	[-PAPI_ECNFLCT] = "There are too few counters for these events at once",
	[-PAPI_ENOTRUN] = "The event set is not running",
	[-PAPI_EISRUN] = "An event set is running",
	[-PAPI_ENOEVST] = "There is no such event set",
	[-PAPI_ENOTPRESET] = "The code is not that of a preset",
	[-PAPI_ENOCNTR] = "This machine has no hardware counters",
	[-PAPI_EMISC] = "Some other failure",
	[-PAPI_EPERM] = "You may not count that",
	[-PAPI_ENOINIT] = "PAPI_library_init has not been called",
	[-PAPI_ENOCMP] = "There is no such component",
	[-PAPI_ENOSUPP] = "That is not supported",
	[-PAPI_ENOIMPL] = "That is not implemented",
	[-PAPI_EBUF] = "The buffer is too small",
	[-PAPI_EINVAL_DOM] = "The event set cannot have that domain",
	[-PAPI_EATTR] = "An attribute of the event is wrong or missing",
	[-PAPI_ECOUNT] = "There are too many events",
	[-PAPI_ECOMBO] = "Those features do not go together",
	[-PAPI_ECMP_DISABLED] = "The component is disabled",
	[-PAPI_EDELAY_INIT] = "The component has yet to start",
	[-PAPI_EMULPASS] = "The event needs more than one run",
};

char *PAPI_strerror(int error)
{
	return error <= 0 && error > -PAPI_NUM_ERRORS ? meanings[-error] : NULL;
}

void PAPI_perror(const char *prefix)
{
	fprintf(stderr, "%s%s%s\n", prefix ? prefix : "", prefix && *prefix ? ": " : "",
	        PAPI_strerror(last_error));
}

int PAPI_set_debug(int level)
{
	if (level < PAPI_QUIET || level > PAPI_VERB_ESTOP)
		return papi_fail(PAPI_EINVAL);
	papi_debug.level = level;
	return PAPI_OK;
}

int papi_fail(int error)
{
	last_error = error;
	if (papi_debug.handler && papi_debug.level != PAPI_QUIET)
		papi_debug.handler(error);
	return error;
}

int papi_code_of(int result)
{
	switch (-result) {
	case 0:
		return PAPI_OK;
	case ENOENT:
	case EOPNOTSUPP:
		return PAPI_ENOEVNT;
	case EACCES:
		return PAPI_EPERM;
	case ENOMEM:
	case ENOSPC:
	case EDQUOT:
		return PAPI_ENOMEM;
	case EINVAL:
	case ESRCH:
	case ENAMETOOLONG:
	case EOVERFLOW:
		return PAPI_EINVAL;
	default:
		errno = -result;
		return PAPI_ESYS;
	}
}
