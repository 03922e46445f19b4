/*
 * The calls through which a program that was linked against version PCCLIENT_PAPI_1 gets its own
 * structures. papi.map says who else gets which version.
 */
#include "libclient/papi/version_1.h"

#include <string.h>

#include "libclient/papi/events.h"
#include "libclient/papi/lock.h"

/* Link-time optimisation needs gcc's attribute, which clang lacks. */
#if __has_attribute(symver)
#define VERSION_1(name) __attribute__((symver(#name "@PCCLIENT_PAPI_1")))
#else
#define VERSION_1(name) __asm__(".symver old_" #name ", " #name "@PCCLIENT_PAPI_1");
#endif

#pragma GCC visibility push(default)
VERSION_1(PAPI_get_event_info) int old_PAPI_get_event_info(int code, struct event_info_1 *old);
VERSION_1(PAPI_get_hardware_info) const struct hw_info_1 *old_PAPI_get_hardware_info(void);
VERSION_1(PAPI_get_component_info)
const struct component_info_1 *old_PAPI_get_component_info(int component);
VERSION_1(PAPI_get_cmp_opt)
int old_PAPI_get_cmp_opt(int option, PAPI_option_t *value, int component);
VERSION_1(PAPI_get_opt) int old_PAPI_get_opt(int option, PAPI_option_t *value);
#pragma GCC visibility pop

/* Another thread may be reading an earlier copy, so what is right already is not written. */
static void update(void *old, const void *now, size_t size)
{
	if (memcmp(old, now, size) != 0)
		memcpy(old, now, size);
}

#define COPY(field) update(&old->field, &now->field, sizeof(old->field))
#define COPY_BIT(field) update(&old->field, &(unsigned){ now->field }, sizeof(old->field))

int old_PAPI_get_event_info(int code, struct event_info_1 *old)
{
	PAPI_event_info_t now[1];

	int r = PAPI_get_event_info(code, old ? now : NULL);
	if (r != PAPI_OK || !old)
		return r;
	memset(old, 0, sizeof(*old));
	COPY(event_code);
	COPY(symbol);
	COPY(short_descr);
	COPY(long_descr);
	COPY(units);
	COPY(note);
	COPY(component_index);
	COPY(location);
	COPY(data_type);
	COPY(value_type);
	COPY(timescope);
	COPY(update_type);
	COPY(update_freq);
	COPY(count);
	COPY(event_type);
	COPY(derived);
	COPY(postfix);
	COPY(code);
	COPY(name);
	return PAPI_OK;
}

const struct hw_info_1 *old_PAPI_get_hardware_info(void)
{
	static struct hw_info_1 old[1];
	const PAPI_hw_info_t *now = PAPI_get_hardware_info();
	PAPI_LOCKED;

	COPY(totalcpus);
	COPY(nnodes);
	COPY(sockets);
	COPY(ncpu);
	COPY(cores);
	COPY(threads);
	COPY(vendor);
	COPY(model);
	COPY(cpuid_family);
	COPY(cpuid_model);
	COPY(cpuid_stepping);
	COPY(vendor_string);
	COPY(model_string);
	COPY(revision);
	COPY(mhz);
	COPY(cpu_max_mhz);
	COPY(cpu_min_mhz);
	COPY(clock_mhz);
	COPY(mem_hierarchy);
	COPY(virtualized);
	COPY(virtual_vendor_string);
	COPY(virtual_vendor_version);
	return old;
}

const struct component_info_1 *old_PAPI_get_component_info(int component)
{
	static struct component_info_1 components[COMPONENT_COUNT];
	PAPI_LOCKED;

	const PAPI_component_info_t *now = PAPI_get_component_info(component);
	if (!now)
		return NULL;

	struct component_info_1 *old = &components[component];
	COPY(name);
	COPY(short_name);
	COPY(description);
	COPY(version);
	COPY(support_version);
	COPY(kernel_version);
	COPY(disabled_reason);
	COPY(disabled);
	COPY(initialized);
	COPY(CmpIdx);
	COPY(component_type);
	COPY(num_cntrs);
	COPY(num_mpx_cntrs);
	COPY(num_preset_events);
	COPY(num_native_events);
	COPY(default_domain);
	COPY(available_domains);
	COPY(default_granularity);
	COPY(available_granularities);
	COPY(hardware_intr_sig);
	COPY(pmu_names);
	COPY_BIT(hardware_intr);
	COPY_BIT(precise_intr);
	COPY_BIT(posix1b_timers);
	COPY_BIT(kernel_profile);
	COPY_BIT(kernel_multiplex);
	COPY_BIT(fast_counter_read);
	COPY_BIT(fast_real_timer);
	COPY_BIT(fast_virtual_timer);
	COPY_BIT(attach);
	COPY_BIT(attach_must_ptrace);
	COPY_BIT(cntr_umasks);
	COPY_BIT(cpu);
	COPY_BIT(inherit);
	return old;
}

int old_PAPI_get_cmp_opt(int option, PAPI_option_t *value, int component)
{
	/* The old union has no room for this. */
	int r = option == PAPI_PRELOAD ? papi_fail(PAPI_ENOSUPP)
	                               : PAPI_get_cmp_opt(option, value, component);

	if (r == PAPI_OK && option == PAPI_HWINFO)
		value->hw_info = (void *)old_PAPI_get_hardware_info();
	if (r == PAPI_OK && option == PAPI_COMPONENTINFO)
		value->cmp_info = (void *)old_PAPI_get_component_info(component);
	return r;
}

int old_PAPI_get_opt(int option, PAPI_option_t *value)
{
	return old_PAPI_get_cmp_opt(option, value, COMPONENT_CPU);
}
