/* The structures of version PCCLIENT_PAPI_1 that differ from PAPI's. They must never change. */
#pragma once

#include <papi.h>

struct event_info_1 {
	unsigned event_code;
	char symbol[PAPI_HUGE_STR_LEN], short_descr[PAPI_MIN_STR_LEN];
	char long_descr[PAPI_HUGE_STR_LEN], units[PAPI_MIN_STR_LEN], note[PAPI_HUGE_STR_LEN];
	int component_index, location, data_type, value_type, timescope, update_type, update_freq;
	unsigned count, event_type;
	char derived[PAPI_MIN_STR_LEN], postfix[PAPI_2MAX_STR_LEN];
	unsigned code[PAPI_MAX_INFO_TERMS];
	char name[PAPI_MAX_INFO_TERMS][PAPI_2MAX_STR_LEN];
};

struct hw_info_1 {
	int totalcpus, nnodes, sockets, ncpu, cores, threads;
	int vendor, model, cpuid_family, cpuid_model, cpuid_stepping;
	char vendor_string[PAPI_MAX_STR_LEN], model_string[PAPI_MAX_STR_LEN];
	float revision, mhz;
	int cpu_max_mhz, cpu_min_mhz, clock_mhz;
	PAPI_mh_info_t mem_hierarchy;
	int virtualized;
	char virtual_vendor_string[PAPI_MAX_STR_LEN], virtual_vendor_version[PAPI_MAX_STR_LEN];
};

struct component_info_1 {
	char name[PAPI_MAX_STR_LEN], short_name[PAPI_MIN_STR_LEN], description[PAPI_MAX_STR_LEN];
	char version[PAPI_MIN_STR_LEN], support_version[PAPI_MIN_STR_LEN];
	char kernel_version[PAPI_MIN_STR_LEN], disabled_reason[PAPI_HUGE_STR_LEN];
	int disabled, initialized, CmpIdx, component_type;
	int num_cntrs, num_mpx_cntrs, num_preset_events, num_native_events;
	int default_domain, available_domains, default_granularity, available_granularities;
	int hardware_intr_sig;
	char *pmu_names[PAPI_PMU_MAX];
	unsigned hardware_intr, precise_intr, posix1b_timers, kernel_profile, kernel_multiplex;
	unsigned fast_counter_read, fast_real_timer, fast_virtual_timer;
	unsigned attach, attach_must_ptrace, cntr_umasks, cpu, inherit;
};
