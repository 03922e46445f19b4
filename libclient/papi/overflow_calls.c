/* The calls with which a program asks for overflows and profiles. */
#include "libclient/papi/components.h"
#include "libclient/papi/overflow.h"

static int check_grant(void)
{
	const PAPI_component_info_t *cpu = cpu_component();

	if (cpu->hardware_intr)
		return PAPI_OK;
	return papi_fail_loudly(PAPI_ENOSUPP, "PAPI's overflows and profiles are not available: %s",
	                        cpu->disabled ? cpu->disabled_reason
	                                      : "use 'pcctl record', or ask to join a group under "
	                                        "'forward_sampling' in pcd.conf");
}

/* A threshold of 0 ends the event's overflows. A set has one handler for all of its events. */
static int change(int handle, int code, int threshold, PAPI_overflow_handler_t handler,
                  struct histogram **histogram)
{
	struct eventset *set;

	int r = eventset_find_stopped(handle, &set);
	if (r != PAPI_OK)
		return r;
	size_t index = eventset_index_of(set, code);
	if (index == set->count)
		return papi_fail(PAPI_ENOEVNT);
	if (threshold == 0 && set->overflows[index]) {
		overflow_free(PC_MOVE(set->overflows[index]));
		return PAPI_OK;
	}
	if (threshold <= 0 || !(*histogram || handler || set->handler))
		return papi_fail(PAPI_EINVAL);

	r = overflow_add(set, index, threshold, histogram);
	if (r == PAPI_OK && handler)
		set->handler = handler;
	return r;
}

/* PAPI_OVERFLOW_FORCE_SW asks for a timer's rough overflows, and exact ones serve as well. */
int PAPI_overflow(int set, int code, int threshold, int flags, PAPI_overflow_handler_t handler)
{
	struct histogram *none = NULL;
	int r = check_grant();

	(void)flags;
	return r == PAPI_OK ? change(set, code, threshold, handler, &none) : r;
}

int PAPI_get_overflow_event_index(int set, long long vector, int *indexes, int *count)
{
	int n_events = PAPI_num_events(set), n_found = 0;

	if (n_events < 0)
		return n_events;
	if (!vector || !indexes || !count || *count < 1 || !n_events)
		return papi_fail(PAPI_EINVAL);
	for (int i = 0; i < n_events && n_found < *count; i++)
		if ((unsigned long long)vector >> i & 1)
			indexes[n_found++] = i;
	*count = n_found;
	return PAPI_OK;
}

int PAPI_sprofil(PAPI_sprofil_t *ranges, int count, int set, int code, int threshold, int flags)
{
	PC_AUTO(free) struct histogram *histogram = NULL;

	int r = check_grant();
	if (r == PAPI_OK && threshold > 0)
		r = histogram_new(ranges, count, flags, &histogram);
	return r == PAPI_OK ? change(set, code, threshold, NULL, &histogram) : r;
}

int PAPI_profil(void *buffer, unsigned size, vptr_t offset, unsigned scale, int set, int code,
                int threshold, int flags)
{
	return PAPI_sprofil(&(PAPI_sprofil_t){ buffer, size, offset, scale }, 1, set, code,
	                    threshold, flags);
}
