/* This reads sysfs, because older kernels sample every CPU's clock when /proc/cpuinfo is opened. */
#include "daemon/events/cpu_identity.h"

#include <string.h>

#include "daemon/events/pmu.h"
#include "proto/text.h"

static struct cpu_kinds known;

static unsigned long number_after(const char *text, const char *label)
{
	char digits[5];

	/* The next label may begin with a hexadecimal digit, so the width matters. */
	text = strstr(text, label);
	snprintf(digits, sizeof(digits), "%s", text ? text + strlen(label) : "ffff");
	return strtoul(digits, NULL, 16);
}

/* The file begins like "cpu:type:x86,ven0002fam0019mod0001:". */
static bool identify_x86(const char *folder, struct cpu_kind *kind)
{
	static const char *const vendors[] = { [0] = "intel", [2] = "amd" };
	char line[40];

	if (pc_read_line(line, sizeof(line), "%s/modalias", folder) < 0 || !strstr(line, ":x86,"))
		return false;
	unsigned long vendor = number_after(line, ",ven");
	snprintf(kind->identity, sizeof(kind->identity), "%s-%02lx-%02lx",
	         vendor < PC_LENGTH(vendors) && vendors[vendor] ? vendors[vendor] : "x86",
	         number_after(line, "fam"), number_after(line, "mod"));
	return true;
}

/* A CPU shows its MIDR only while it is online. */
static bool identify_arm(const char *folder, int cpu, struct cpu_kind *kind)
{
	char line[24];

	if (pc_read_line(line, sizeof(line), "%s/cpu%d/regs/identification/midr_el1", folder, cpu) <
	    0)
		return false;
	unsigned long midr = strtoul(line, NULL, 16);
	snprintf(kind->identity, sizeof(kind->identity), "arm-%02lx-%03lx", midr >> 24 & 0xff,
	         midr >> 4 & 0xfff);
	return true;
}

static void add_kind(const char *folder, const char *pmu, const struct pc_cpuset *cpus)
{
	struct cpu_kind *kind = &known.kinds[known.count++];

	*kind = (struct cpu_kind){ .identity = "unknown" };
	snprintf(kind->pmu, sizeof(kind->pmu), "%s", pmu);
	if (identify_x86(folder, kind))
		return;
	for (int cpu = -1; (cpu = pc_cpuset_next(cpus, cpu)) >= 0;)
		if (identify_arm(folder, cpu, kind))
			return;
}

void cpu_kinds_load(const char *folder)
{
	struct pc_cpuset first;

	known.count = 0;
	for (const struct pmu *pmu = pmus_first(); pmu; pmu = pmu->next)
		if (pmu->core && pc_cpuset_count(&pmu->cpus) && known.count < CPU_KINDS_MAX)
			add_kind(folder, pmu->name, &pmu->cpus);

	/* The PMU of an x86 CPU with one kind of core has this name, and lists no CPUs. */
	if (!known.count && pc_cpuset_parse("0", &first) == 0)
		add_kind(folder, "cpu", &first);
}

const struct cpu_kinds *cpu_kinds(void)
{
	if (!known.count)
		cpu_kinds_load(CPU_FOLDER);
	return &known;
}
