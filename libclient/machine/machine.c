#include "libclient/machine/machine.h"

#include <glob.h>
#include <string.h>
#include <sys/utsname.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "libclient/results/fields.h"
#include "proto/cpuset.h"
#include "proto/text.h"

#define CPU_FOLDER "/sys/devices/system/cpu"

json_t *machine_cpuinfo(void)
{
	PC_AUTO(fclose) FILE *file = fopen("/proc/cpuinfo", "re");
	PC_AUTO(free) char *line = NULL;
	json_t *fields = json_object();

	for (size_t size = 0; file && getline(&line, &size, file) > 1;) {
		char *value = line, *key = strsep(&value, ":");

		if (value)
			json_object_set_new(fields, pc_text_trim(key),
			                    pc_json_text(pc_text_trim(value)));
	}
	return fields;
}

/* arm64 has only numbers to offer. */
static struct phrase arm_name(const json_t *cpuinfo)
{
	static const char *const parts[][2] = {
		{ "0xd07", "Cortex-A57" },  { "0xd08", "Cortex-A72" },  { "0xd0b", "Cortex-A76" },
		{ "0xd0c", "Neoverse N1" }, { "0xd40", "Neoverse V1" }, { "0xd49", "Neoverse N2" },
		{ "0xd4f", "Neoverse V2" },
	};
	const char *implementer = text_field(cpuinfo, "CPU implementer"),
		   *part = text_field(cpuinfo, "CPU part");

	for (size_t i = 0; strcmp(implementer, "0x41") == 0 && i < PC_LENGTH(parts); i++)
		if (strcmp(part, parts[i][0]) == 0)
			return phrase("Arm %s", parts[i][1]);
	return phrase("Arm processor");
}

json_t *machine_cpu(void)
{
	json_auto_t *cpuinfo = machine_cpuinfo();
	struct phrase name = arm_name(cpuinfo);
	struct phrase id = phrase("implementer %s, part %s", text_field(cpuinfo, "CPU implementer"),
	                          text_field(cpuinfo, "CPU part"));
	struct utsname system = { 0 };

	if (json_object_get(cpuinfo, "vendor_id")) {
		name = phrase("%s", text_field(cpuinfo, "model name"));
		id = phrase("%s, family %s, model %s", text_field(cpuinfo, "vendor_id"),
		            text_field(cpuinfo, "cpu family"), text_field(cpuinfo, "model"));
	}
	uname(&system);
	return json_pack("{so so ss}", "name", pc_json_text(name.text), "id", pc_json_text(id.text),
	                 "architecture", system.machine);
}

/* How many different contents the files that match the pattern have. */
static json_int_t count_distinct(const char *pattern)
{
	json_auto_t *seen = json_object();
	char line[PC_CPU_LIST_SIZE];
	glob_t paths;

	if (glob(pattern, GLOB_NOSORT, NULL, &paths) != 0)
		return 0;
	for (size_t i = 0; i < paths.gl_pathc; i++)
		if (pc_read_line(line, sizeof(line), "%s", paths.gl_pathv[i]) == 0)
			json_object_set_new(seen, line, json_null());
	globfree(&paths);
	return (json_int_t)json_object_size(seen);
}

json_t *machine_topology(void)
{
	json_int_t nodes = count_distinct("/sys/devices/system/node/node[0-9]*/distance");
	struct pc_cpuset online = { 0 };
	char list[PC_CPU_LIST_SIZE];

	pc_cpuset_online(&online);
	pc_cpuset_format(&online, list, sizeof(list));
	return json_pack("{sI sI si sI ss}", "sockets",
	                 count_distinct(CPU_FOLDER "/cpu[0-9]*/topology/package_cpus_list"),
	                 "cores", count_distinct(CPU_FOLDER "/cpu[0-9]*/topology/core_cpus_list"),
	                 "cpus", (int)pc_cpuset_count(&online), "numa_nodes", nodes ? nodes : 1,
	                 "online", list);
}

/* Empty if the file is missing. */
static struct phrase cache_fact(unsigned index, const char *file)
{
	struct phrase fact = { "" };

	pc_read_line(fact.text, sizeof(fact.text), CPU_FOLDER "/cpu0/cache/index%u/%s", index,
	             file);
	return fact;
}

/* Firmware need not say how large a cache is. */
static json_t *cache_number(unsigned index, const char *file, json_int_t factor)
{
	json_int_t number = strtoll(cache_fact(index, file).text, NULL, 10);

	return number ? json_integer(number * factor) : json_null();
}

json_t *machine_caches(void)
{
	json_t *caches = json_array();

	for (unsigned i = 0; *cache_fact(i, "level").text; i++) {
		char type = *cache_fact(i, "type").text;
		const char *suffix = type == 'D' ? "d" : type == 'I' ? "i" : "";

		json_array_append_new(
			caches,
			json_pack("{ss so so so sI}", "name",
		                  phrase("L%s%s", cache_fact(i, "level").text, suffix).text,
		                  "size_bytes", cache_number(i, "size", 1024), "line_bytes",
		                  cache_number(i, "coherency_line_size", 1), "ways",
		                  cache_number(i, "ways_of_associativity", 1), "instances",
		                  count_distinct(phrase(CPU_FOLDER
		                                        "/cpu[0-9]*/cache/index%u/shared_cpu_list",
		                                        i)
		                                         .text)));
	}
	return caches;
}

#ifdef __x86_64__
json_t *machine_hypervisor(void)
{
	static const char *const names[][2] = {
		{ "KVMKVMKVM", "KVM" },        { "TCGTCGTCGTCG", "QEMU" },
		{ "Microsoft Hv", "Hyper-V" }, { "VMwareVMware", "VMware" },
		{ "XenVMMXenVMM", "Xen" },     { "VBoxVBoxVBox", "VirtualBox" },
	};
	unsigned unused, features, signature[4] = { 0 };

	__cpuid(1, unused, unused, features, unused);
	if (!(features >> 31))
		return json_null();

	__cpuid(0x40000000, unused, signature[0], signature[1], signature[2]);
	for (size_t i = 0; i < PC_LENGTH(names); i++)
		if (strcmp((const char *)signature, names[i][0]) == 0)
			return json_string(names[i][1]);
	return pc_json_text((const char *)signature);
}
#else
/* An arm64 guest cannot ask the CPU, so the firmware's tables have to give it away. */
json_t *machine_hypervisor(void)
{
	static const char *const clues[][3] = {
		{ "/sys/hypervisor/type", "xen", "Xen" },
		{ "/sys/firmware/devicetree/base/compatible", "dummy-virt", "QEMU or KVM" },
		{ "/sys/class/dmi/id/sys_vendor", "QEMU", "QEMU or KVM" },
		{ "/sys/class/dmi/id/sys_vendor", "VMware", "VMware" },
		{ "/sys/class/dmi/id/product_name", "Virtual Machine", "Hyper-V" },
	};
	char line[128];

	for (size_t i = 0; i < PC_LENGTH(clues); i++)
		if (pc_read_line(line, sizeof(line), "%s", clues[i][0]) == 0 &&
		    strstr(line, clues[i][1]))
			return json_string(clues[i][2]);
	return json_null();
}
#endif
