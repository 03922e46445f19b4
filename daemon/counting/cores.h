/* The PMUs of the CPU's cores, of which a hybrid CPU has several, and what is free on each. */
#pragma once

#include "daemon/opener/request.h"
#include "proto/cpuset.h"

enum {
	CORES_MAX = 4,
};

/* The type of a raw event that is for every core PMU. On Intel, PERF_TYPE_RAW names the first. */
#define ENCODING_ANY_CORE UINT32_MAX

/* Events that a PMU may have a counter for, besides its general ones. */
enum dedicated {
	DEDICATED_CYCLES = 1 << 0,
	DEDICATED_INSTRUCTIONS = 1 << 1,
	DEDICATED_REF_CYCLES = 1 << 2,
};

struct core {
	uint32_t type;
	struct pc_cpuset cpus; /* empty for all */
	unsigned general;      /* counters that nobody outside the daemon holds */
	unsigned dedicated;    /* the same, as enum dedicated */
};

extern struct core cores[CORES_MAX];
extern size_t n_cores;

void cores_add(uint32_t type, const struct pc_cpuset *cpus);
struct core *core_of_cpu(int cpu);

/* The CPU on which core_measure() looks. */
int core_first_cpu(const struct core *core);

/* Finds the largest group that really runs. own_load is what the daemon holds there just now. */
void core_measure(struct core *core, unsigned own_load);

/* How many counters CPU and cgroup groups may hold together. A setting of 0 is the default. */
unsigned core_budget(const struct core *core, unsigned setting);

bool encoding_is_on_core(const struct encoding *event);

/* The kind of dedicated counter that it could use, or 0. */
unsigned encoding_dedicated(const struct encoding *event);

/*
 * The event as one core PMU takes it. An event of another one has a stand-in there, which only
 * keeps the time; false says that its count is to be ignored.
 */
bool core_encode(const struct core *core, const struct encoding *event, struct encoding *ret);
