/* Sets of CPUs, written as the kernel writes them: "0-3,8". */
#pragma once

#include "proto/base.h"

enum {
	PC_CPUS_MAX = 8192, /* the largest NR_CPUS */
	PC_CPU_LIST_SIZE = 4096,
};

struct pc_cpuset {
	uint64_t words[PC_CPUS_MAX / 64];
};

int pc_cpuset_parse(const char *list, struct pc_cpuset *ret);
int pc_cpuset_online(struct pc_cpuset *ret);
int pc_cpuset_present(struct pc_cpuset *ret); /* online or not */
void pc_cpuset_format(const struct pc_cpuset *set, char *list, size_t size);

void pc_cpuset_add(struct pc_cpuset *set, int cpu);
void pc_cpuset_add_all(struct pc_cpuset *set, const struct pc_cpuset *others);
bool pc_cpuset_has(const struct pc_cpuset *set, int cpu);
unsigned pc_cpuset_count(const struct pc_cpuset *set);

/* How many CPUs are in both sets. */
unsigned pc_cpuset_count_common(const struct pc_cpuset *a, const struct pc_cpuset *b);

/* The first member above the given CPU, or -1. Start from -1. */
int pc_cpuset_next(const struct pc_cpuset *set, int after);
