/* Facts about this machine that anyone can read. */
#pragma once

#include "proto/cpuset.h"
#include "proto/text.h"

/* The first processor's lines of /proc/cpuinfo. */
struct cpuinfo {
	size_t size;
	struct cpuinfo_line {
		char key[32], value[96];
	} lines[40];
};

void cpuinfo_read(struct cpuinfo *cpuinfo);

/* Empty if there is no such line. */
const char *cpuinfo_value(const struct cpuinfo *cpuinfo, const char *key);

struct machine_cpu {
	struct phrase name, id;
};

struct machine_cpu machine_cpu(const struct cpuinfo *cpuinfo);

struct machine_topology {
	int sockets, cores, cpus, numa_nodes;
	int threads; /* of the first core, since a hybrid CPU's cores differ */
	char online[PC_CPU_LIST_SIZE];
};

struct machine_topology machine_topology(void);

struct machine_node {
	struct pc_cpuset cpus;
	int64_t memory_kib;
};

/* One of the NUMA nodes, whose own numbers may have gaps. False past the last. */
bool machine_node(unsigned index, struct machine_node *ret);

/* A number is 0 where the firmware does not give it. */
struct machine_cache {
	char name[8]; /* such as L1d */
	int64_t size_bytes, line_bytes, ways;
	int instances;
};

/* One of the first CPU's caches. False past the last. */
bool machine_cache(unsigned index, struct machine_cache *ret);

/* Its name, which is empty on bare metal. */
struct phrase machine_hypervisor(void);
