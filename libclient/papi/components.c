#include "libclient/papi/components.h"

#include <string.h>
#include <sys/utsname.h>

#include "libclient/papi/events.h"
#include "libclient/papi/lock.h"

#define OF_PROCESSES (PAPI_GRN_THR | PAPI_GRN_PROC)
#define COMMON                                                                                  \
	.version = PC_VERSION, .num_mpx_cntrs = PC_EVENTS_MAX, .default_domain = PAPI_DOM_USER, \
	.available_domains = PAPI_DOM_USER, .default_granularity = PAPI_GRN_THR

static PAPI_component_info_t components[COMPONENT_COUNT] = {
	{ .name = "perf_event",
	  .short_name = "perf",
	  .description = "CPU counters, through the pcd daemon",
	  .CmpIdx = COMPONENT_CPU,
	  .available_granularities = OF_PROCESSES,
	  .kernel_multiplex = true,
	  .fast_real_timer = true,
	  .attach = true,
	  /* It need not. But programs that see 0 here leave their children running as they attach.
	   */
	  .attach_must_ptrace = true,
	  .inherit = true,
	  COMMON },
	{ .name = "sde",
	  .short_name = "SDE",
	  .description = "Software-defined events",
	  .CmpIdx = COMPONENT_SDE,
	  .initialized = true,
	  .num_cntrs = PC_EVENTS_MAX,
	  .available_granularities = PAPI_GRN_THR,
	  COMMON },
};

const PAPI_component_info_t *cpu_component(void)
{
	PAPI_LOCKED;
	PAPI_component_info_t *cpu = &components[COMPONENT_CPU];
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct pc_daemon_info info = { 0 };
	struct utsname system = { 0 };

	if (cpu->initialized)
		return cpu;
	cpu->initialized = pc_papi_daemon_info(&arena, &info) == 0;
	cpu->disabled = cpu->initialized ? PAPI_OK : PAPI_ECMP_DISABLED;
	snprintf(cpu->disabled_reason, sizeof(cpu->disabled_reason), "%s",
	         cpu->initialized ? "" : pc_last_error());
	uname(&system);
	snprintf(cpu->kernel_version, sizeof(cpu->kernel_version), "%s", system.release);

	PC_FOR_EACH (pmu, info.pmus)
		if (pmu->general_counters &&
		    (!cpu->num_cntrs || (int)pmu->general_counters < cpu->num_cntrs))
			cpu->num_cntrs = (int)pmu->general_counters;
	cpu->fast_counter_read = info.fast_reads;
	cpu->cpu = info.is_monitor;
	if (cpu->cpu)
		cpu->available_granularities |= PAPI_GRN_SYS | PAPI_GRN_SYS_CPU;
	if (info.kernel_mode)
		cpu->available_domains |= PAPI_DOM_KERNEL;
	return cpu;
}

static int count_events(int first, int modifier, int component)
{
	int code = first, count = 0;

	if (PAPI_enum_cmp_event(&code, PAPI_ENUM_FIRST, component) != PAPI_OK)
		return 0;
	count = IS_NATIVE(code) || PAPI_query_event(code) == PAPI_OK;
	while (PAPI_enum_cmp_event(&code, modifier, component) == PAPI_OK)
		count++;
	return count;
}

const PAPI_component_info_t *PAPI_get_component_info(int component)
{
	PAPI_LOCKED;

	if (component < 0 || component >= COMPONENT_COUNT)
		return NULL;

	PAPI_component_info_t *info = &components[component];
	if (PAPI_is_initialized() && (component == COMPONENT_SDE ||
	                              (!cpu_component()->disabled && !info->num_native_events))) {
		info->num_native_events =
			count_events(PAPI_NATIVE_MASK, PAPI_ENUM_EVENTS, component);
		info->num_preset_events =
			count_events(PAPI_PRESET_MASK, PAPI_PRESET_ENUM_AVAIL, component);
	}
	return info;
}

int PAPI_num_components(void)
{
	return COMPONENT_COUNT;
}

int PAPI_get_component_index(const char *name)
{
	for (int i = 0; name && i < COMPONENT_COUNT; i++)
		if (strcasecmp(components[i].name, name) == 0)
			return i;
	return papi_fail(PAPI_ENOCMP);
}

int PAPI_num_cmp_hwctrs(int component)
{
	if (component < 0 || component >= COMPONENT_COUNT)
		return papi_fail(PAPI_ENOCMP);
	if (component == COMPONENT_SDE)
		return components[component].num_cntrs;

	/* Old programs stop here when there are none, and do not say why. */
	const PAPI_component_info_t *cpu = cpu_component();
	if (!cpu->num_cntrs)
		pc_warn(PC_TOPIC_FAILURE, "there are no hardware counters: %s",
		        cpu->disabled
		                ? cpu->disabled_reason
		                : "this machine has no hardware PMU; 'pcctl info' says what to do");
	return cpu->num_cntrs;
}

int PAPI_num_hwctrs(void)
{
	return PAPI_num_cmp_hwctrs(COMPONENT_CPU);
}
