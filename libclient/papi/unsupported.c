/* Calls that link, so that a program which only might make them still builds. */
#include "libclient/papi/errors.h"

int PAPI_disable_component(int component)
{
	(void)component;
	return papi_fail(PAPI_ENOSUPP);
}

int PAPI_disable_component_by_name(const char *name)
{
	(void)name;
	return papi_fail(PAPI_ENOSUPP);
}
