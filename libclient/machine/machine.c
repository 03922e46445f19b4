#include "libclient/machine/machine.h"

#include <string.h>
#include <sys/param.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#define CPU_FOLDER "/sys/devices/system/cpu"
#define NODE_FOLDER "/sys/devices/system/node"

void cpuinfo_read(struct cpuinfo *cpuinfo)
{
	PC_AUTO(fclose) FILE *file = fopen("/proc/cpuinfo", "re");
	PC_AUTO(free) char *line = NULL;

	cpuinfo->size = 0;
	for (size_t size = 0; file && cpuinfo->size < PC_LENGTH(cpuinfo->lines) &&
	                      getline(&line, &size, file) > 1;) {
		struct cpuinfo_line *kept = &cpuinfo->lines[cpuinfo->size];
		char *value = line, *key = strsep(&value, ":");

		if (!value)
			continue;
		snprintf(kept->key, sizeof(kept->key), "%s", pc_text_trim(key));
		pc_text_escape(pc_text_trim(value), PC_ESCAPE_INVALID, kept->value,
		               sizeof(kept->value));
		cpuinfo->size++;
	}
}

const char *cpuinfo_value(const struct cpuinfo *cpuinfo, const char *key)
{
	for (size_t i = 0; i < cpuinfo->size; i++)
		if (strcmp(cpuinfo->lines[i].key, key) == 0)
			return cpuinfo->lines[i].value;
	return "";
}

/* arm64 has only numbers to offer. */
static struct phrase arm_name(const struct cpuinfo *cpuinfo)
{
	static const char *const parts[][2] = {
		{ "0xd07", "Cortex-A57" },  { "0xd08", "Cortex-A72" },  { "0xd0b", "Cortex-A76" },
		{ "0xd0c", "Neoverse N1" }, { "0xd40", "Neoverse V1" }, { "0xd49", "Neoverse N2" },
		{ "0xd4f", "Neoverse V2" },
	};
	const char *implementer = cpuinfo_value(cpuinfo, "CPU implementer"),
		   *part = cpuinfo_value(cpuinfo, "CPU part");

	for (size_t i = 0; strcmp(implementer, "0x41") == 0 && i < PC_LENGTH(parts); i++)
		if (strcmp(part, parts[i][0]) == 0)
			return phrase("Arm %s", parts[i][1]);
	return phrase("Arm processor");
}

struct machine_cpu machine_cpu(const struct cpuinfo *cpuinfo)
{
	if (!*cpuinfo_value(cpuinfo, "vendor_id"))
		return (struct machine_cpu){
			arm_name(cpuinfo),
			phrase("implementer %s, part %s", cpuinfo_value(cpuinfo, "CPU implementer"),
			       cpuinfo_value(cpuinfo, "CPU part")),
		};
	return (struct machine_cpu){
		phrase("%s", cpuinfo_value(cpuinfo, "model name")),
		phrase("%s, family %s, model %s", cpuinfo_value(cpuinfo, "vendor_id"),
		       cpuinfo_value(cpuinfo, "cpu family"), cpuinfo_value(cpuinfo, "model")),
	};
}

/* Each CPU has this file, which lists the CPUs of its core, say. A list counts at its first CPU. */
static int count_groups(const char *file)
{
	struct pc_cpuset online = { 0 };
	char list[PC_CPU_LIST_SIZE];
	int count = 0;

	pc_cpuset_online(&online);
	for (int cpu = -1; (cpu = pc_cpuset_next(&online, cpu)) >= 0;)
		count += pc_read_line(list, sizeof(list), CPU_FOLDER "/cpu%d/%s", cpu, file) == 0 &&
		         strtol(list, NULL, 10) == cpu;
	return count;
}

/* Empty if the file is missing. */
static struct pc_cpuset read_list(struct phrase path)
{
	struct pc_cpuset set = { 0 };
	char list[PC_CPU_LIST_SIZE];

	if (pc_read_line(list, sizeof(list), "%s", path.text) == 0)
		pc_cpuset_parse(list, &set);
	return set;
}

struct machine_topology machine_topology(void)
{
	struct pc_cpuset online = { 0 }, nodes = read_list(phrase(NODE_FOLDER "/online"));

	pc_cpuset_online(&online);
	struct pc_cpuset siblings = read_list(
		phrase(CPU_FOLDER "/cpu%d/topology/core_cpus_list", pc_cpuset_next(&online, -1)));
	struct machine_topology topology = {
		.sockets = count_groups("topology/package_cpus_list"),
		.cores = count_groups("topology/core_cpus_list"),
		.cpus = (int)pc_cpuset_count(&online),
		.numa_nodes = MAX(1, (int)pc_cpuset_count(&nodes)),
		.threads = MAX(1, (int)pc_cpuset_count(&siblings)),
	};

	pc_cpuset_format(&online, topology.online, sizeof(topology.online));
	return topology;
}

bool machine_node(unsigned index, struct machine_node *ret)
{
	struct pc_cpuset nodes = read_list(phrase(NODE_FOLDER "/online"));
	int node = pc_cpuset_next(&nodes, -1);
	char line[128] = "";

	/* To a kernel without NUMA, the whole machine is one node. */
	if (node < 0) {
		ret->memory_kib = sysconf(_SC_PHYS_PAGES) * (getpagesize() / 1024);
		return pc_cpuset_online(&ret->cpus) == 0 && index == 0;
	}
	for (; index && node >= 0; index--)
		node = pc_cpuset_next(&nodes, node);

	/* Its first line is like "Node 0 MemTotal: 4096 kB". */
	pc_read_line(line, sizeof(line), NODE_FOLDER "/node%d/meminfo", node);
	ret->memory_kib = strchr(line, ':') ? strtoll(strchr(line, ':') + 1, NULL, 10) : 0;
	ret->cpus = read_list(phrase(NODE_FOLDER "/node%d/cpulist", node));
	return node >= 0;
}

/* Empty if the file is missing. */
static struct phrase cache_fact(unsigned index, const char *file)
{
	struct phrase fact = { "" };

	pc_read_line(fact.text, sizeof(fact.text), CPU_FOLDER "/cpu0/cache/index%u/%s", index,
	             file);
	return fact;
}

static int64_t cache_number(unsigned index, const char *file)
{
	return strtoll(cache_fact(index, file).text, NULL, 10);
}

bool machine_cache(unsigned index, struct machine_cache *ret)
{
	char type = *cache_fact(index, "type").text;
	const char *suffix = type == 'D' ? "d" : type == 'I' ? "i" : "";
	struct phrase level = cache_fact(index, "level");

	*ret = (struct machine_cache){
		.size_bytes = cache_number(index, "size") * 1024,
		.line_bytes = cache_number(index, "coherency_line_size"),
		.ways = cache_number(index, "ways_of_associativity"),
		.instances = count_groups(phrase("cache/index%u/shared_cpu_list", index).text),
	};
	snprintf(ret->name, sizeof(ret->name), "L%s%s", level.text, suffix);
	return *level.text;
}

#ifdef __x86_64__
struct phrase machine_hypervisor(void)
{
	static const char *const names[][2] = {
		{ "KVMKVMKVM", "KVM" },        { "TCGTCGTCGTCG", "QEMU" },
		{ "Microsoft Hv", "Hyper-V" }, { "VMwareVMware", "VMware" },
		{ "XenVMMXenVMM", "Xen" },     { "VBoxVBoxVBox", "VirtualBox" },
	};
	unsigned unused, features, signature[4] = { 0 };

	__cpuid(1, unused, unused, features, unused);
	if (!(features >> 31))
		return (struct phrase){ "" };

	__cpuid(0x40000000, unused, signature[0], signature[1], signature[2]);
	for (size_t i = 0; i < PC_LENGTH(names); i++)
		if (strcmp((const char *)signature, names[i][0]) == 0)
			return phrase("%s", names[i][1]);
	return phrase("%s", *signature ? pc_quote((const char *)signature).text : "unknown");
}
#else
/* An arm64 guest cannot ask the CPU, so the firmware's tables have to give it away. */
struct phrase machine_hypervisor(void)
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
			return phrase("%s", clues[i][2]);
	return (struct phrase){ "" };
}
#endif
