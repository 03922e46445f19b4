/* What the kernel says this machine's cores are. */
#pragma once

#include "proto/base.h"

#define CPU_FOLDER "/sys/devices/system/cpu"

enum {
	CPU_KINDS_MAX = 8,
};

/* One for each core PMU that has a CPU online. A machine with no such PMU has one all the same. */
struct cpu_kinds {
	size_t count;
	struct cpu_kind {
		/* In hexadecimal: "intel-FAMILY-MODEL", "amd-FAMILY-MODEL" or
		 * "arm-IMPLEMENTER-PART". */
		char identity[24];
		char pmu[48];
	} kinds[CPU_KINDS_MAX];
};

/* Call it after pmus_load(). Only tests need to, since cpu_kinds() reads CPU_FOLDER by itself. */
void cpu_kinds_load(const char *folder);

const struct cpu_kinds *cpu_kinds(void);
