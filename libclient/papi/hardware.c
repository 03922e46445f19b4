/* The machine, and its clocks. */
#include <papi.h>
#include <pthread.h>
#include <string.h>
#include <sys/param.h>

#include "libclient/machine/machine.h"
#include "proto/text.h"

static PAPI_hw_info_t hardware;

static int number_in(const struct cpuinfo *cpuinfo, const char *key)
{
	return (int)strtol(cpuinfo_value(cpuinfo, key), NULL, 0);
}

static void describe_cpu(const struct cpuinfo *cpuinfo)
{
	const char *vendor = cpuinfo_value(cpuinfo, "vendor_id");
	bool is_arm = !*vendor;

	if (is_arm)
		hardware.vendor = number_in(cpuinfo, "CPU implementer");
	else if (strcmp(vendor, "GenuineIntel") == 0)
		hardware.vendor = PAPI_VENDOR_INTEL;
	else if (strcmp(vendor, "AuthenticAMD") == 0)
		hardware.vendor = PAPI_VENDOR_AMD;
	snprintf(hardware.vendor_string, sizeof(hardware.vendor_string), "%s",
	         is_arm ? "ARM" : vendor);
	snprintf(hardware.model_string, sizeof(hardware.model_string), "%s",
	         machine_cpu(cpuinfo).name.text);

	hardware.cpuid_family = number_in(cpuinfo, is_arm ? "CPU architecture" : "cpu family");
	hardware.cpuid_model = hardware.model = number_in(cpuinfo, is_arm ? "CPU part" : "model");
	hardware.cpuid_stepping = number_in(cpuinfo, is_arm ? "CPU revision" : "stepping");
	hardware.revision = (float)hardware.cpuid_stepping;
}

static int frequency_mhz(const char *which, int otherwise)
{
	char khz[32] = "";

	pc_read_line(khz, sizeof(khz), "/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_%s_freq",
	             which);
	return *khz ? (int)(strtol(khz, NULL, 10) / 1000) : otherwise;
}

/* Where the kernel knows no frequency, as in an arm64 guest, that of its timer has to stand in. */
static void describe_speed(const struct cpuinfo *cpuinfo)
{
	int mhz = number_in(cpuinfo, "cpu MHz");

	hardware.cpu_max_mhz =
		frequency_mhz("max", mhz ? mhz : MAX(1, number_in(cpuinfo, "BogoMIPS") / 2));
	hardware.cpu_min_mhz = frequency_mhz("min", hardware.cpu_max_mhz);
	hardware.clock_mhz = hardware.cpu_max_mhz;
	hardware.mhz = (float)hardware.cpu_max_mhz;
}

static void describe_topology(void)
{
	struct machine_topology topology = machine_topology();
	struct phrase hypervisor = machine_hypervisor();
	int cores = MAX(1, topology.cores);

	hardware.totalcpus = MAX(1, topology.cpus);
	hardware.sockets = MAX(1, topology.sockets);
	hardware.nnodes = topology.numa_nodes;
	hardware.ncpu = MAX(1, hardware.totalcpus / hardware.nnodes);
	hardware.cores = MAX(1, cores / hardware.sockets);
	hardware.threads = topology.threads;
	hardware.virtualized = *hypervisor.text != '\0';
	snprintf(hardware.virtual_vendor_string, sizeof(hardware.virtual_vendor_string), "%s",
	         hypervisor.text);
}

static void describe_caches(void)
{
	struct machine_cache cache;

	for (unsigned i = 0; machine_cache(i, &cache); i++) {
		char *kind;
		int level = (int)strtol(cache.name + 1, &kind, 10);
		int size = (int)cache.size_bytes, line = (int)cache.line_bytes;
		int type = *kind == 'i' ? PAPI_MH_TYPE_INST : PAPI_MH_TYPE_DATA;

		/* Firmware may name a cache and give no size, which must not read as 0 bytes. */
		if (!size || level < 1 || level > PAPI_MAX_MEM_HIERARCHY_LEVELS)
			continue;
		PAPI_mh_cache_info_t *place = hardware.mem_hierarchy.level[level - 1].cache;
		place[place->type != PAPI_MH_TYPE_EMPTY] =
			(PAPI_mh_cache_info_t){ *kind ? type : PAPI_MH_TYPE_UNIFIED, size, line,
			                        line ? size / line : 0, (int)cache.ways };
		hardware.mem_hierarchy.levels = MAX(hardware.mem_hierarchy.levels, level);
	}
}

static void describe(void)
{
	struct cpuinfo cpuinfo;

	cpuinfo_read(&cpuinfo);
	describe_cpu(&cpuinfo);
	describe_speed(&cpuinfo);
	describe_topology();
	describe_caches();
}

const PAPI_hw_info_t *PAPI_get_hardware_info(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, describe);
	return &hardware;
}

static long long cycles_in(long long ns)
{
	return ns / 1000 * PAPI_get_hardware_info()->cpu_max_mhz +
	       ns % 1000 * PAPI_get_hardware_info()->cpu_max_mhz / 1000;
}

long long PAPI_get_real_nsec(void)
{
	return (long long)pc_now_ns();
}

long long PAPI_get_real_usec(void)
{
	return PAPI_get_real_nsec() / 1000;
}

long long PAPI_get_real_cyc(void)
{
	PAPI_get_hardware_info();
	return cycles_in(PAPI_get_real_nsec());
}

long long PAPI_get_virt_nsec(void)
{
	struct timespec spent = { 0 };

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &spent);
	return (long long)pc_timespec_ns(spent);
}

long long PAPI_get_virt_usec(void)
{
	return PAPI_get_virt_nsec() / 1000;
}

long long PAPI_get_virt_cyc(void)
{
	PAPI_get_hardware_info();
	return cycles_in(PAPI_get_virt_nsec());
}
