#include "libclient/papi/components.h"

#include <string.h>
#include <sys/utsname.h>

#include "libclient/papi/events.h"
#include "libclient/papi/lock.h"
#include "libclient/papi/overflow.h"
#include "proto/text.h"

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
	{ .name = "sysdetect",
	  .short_name = "sysdetect",
	  .description = "Facts about the CPUs, for PAPI_get_dev_attr",
	  .version = PC_VERSION,
	  .CmpIdx = COMPONENT_DEVICES,
	  .initialized = true },
};

static void describe_pmus(PAPI_component_info_t *cpu, const struct pc_daemon_info *info)
{
	char user_access[8] = "";
	size_t count = 0;

	PC_FOR_EACH (pmu, info->pmus) {
		if (pmu->is_core && count < PAPI_PMU_MAX)
			cpu->pmu_names[count++] = strdup(pmu->name);
		if (pmu->general_counters &&
		    (!cpu->num_cntrs || (int)pmu->general_counters < cpu->num_cntrs))
			cpu->num_cntrs = (int)pmu->general_counters;
	}
	/* It means rdpmc or its like, for which arm64 has a switch. */
	pc_read_line(user_access, sizeof(user_access), "/proc/sys/kernel/perf_user_access");
	cpu->fast_counter_read = info->fast_reads && cpu->num_cntrs && *user_access != '0';
}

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

	describe_pmus(cpu, &info);
	cpu->hardware_intr = info.forward_sampling;
	cpu->hardware_intr_sig = OVERFLOW_SIGNAL;
	cpu->cpu = info.is_monitor;
	if (cpu->cpu)
		cpu->available_granularities |= PAPI_GRN_SYS | PAPI_GRN_SYS_CPU;
	if (info.kernel_mode)
		cpu->available_domains |= PAPI_DOM_KERNEL;
	return cpu;
}

static int count_natives(int component)
{
	int code = PAPI_NATIVE_MASK, count = 0;

	while (PAPI_enum_cmp_event(&code, count ? PAPI_ENUM_EVENTS : PAPI_ENUM_FIRST, component) ==
	       PAPI_OK)
		count++;
	return count;
}

const PAPI_component_info_t *PAPI_get_component_info(int component)
{
	PAPI_LOCKED;

	if (component < 0 || component >= COMPONENT_COUNT)
		return NULL;

	PAPI_component_info_t *info = &components[component];
	if (!PAPI_is_initialized())
		return info;
	if (component == COMPONENT_SDE)
		info->num_native_events = count_natives(component);
	if (component == COMPONENT_CPU && !cpu_component()->disabled && !info->num_native_events) {
		info->num_native_events = count_natives(component);
		info->num_preset_events = events_count_presets();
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
	if (component != COMPONENT_CPU)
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
