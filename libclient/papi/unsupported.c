/* Calls that link, so that a program which only might make them still builds. */
#include "libclient/papi/errors.h"

static int refuse_sampling(void)
{
	return papi_fail_loudly(PAPI_ENOSUPP, "PAPI's overflows and profiles are not supported");
}

int PAPI_overflow(int set, int code, int threshold, int flags, PAPI_overflow_handler_t handler)
{
	(void)set, (void)code, (void)threshold, (void)flags, (void)handler;
	return refuse_sampling();
}

int PAPI_get_overflow_event_index(int set, long long vector, int *indexes, int *count)
{
	(void)set, (void)vector, (void)indexes, (void)count;
	return refuse_sampling();
}

int PAPI_profil(void *buffer, unsigned size, vptr_t offset, unsigned scale, int set, int code,
                int threshold, int flags)
{
	(void)buffer, (void)size, (void)offset, (void)scale;
	return PAPI_overflow(set, code, threshold, flags, NULL);
}

int PAPI_sprofil(PAPI_sprofil_t *ranges, int count, int set, int code, int threshold, int flags)
{
	(void)ranges, (void)count;
	return PAPI_overflow(set, code, threshold, flags, NULL);
}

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
