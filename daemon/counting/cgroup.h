/* Finding a cgroup, and what its files say. */
#pragma once

#include <limits.h>

#include "proto/cpuset.h"

/* Where cgroup v2 is mounted. On failure, *ret is empty. */
int cgroup_root(const char **ret);

/* Writes "/a/b" for "a//b/", "/a/./b" and "ROOT/a/b". */
int cgroup_normalise(const char *path, const char *root, char plain[PATH_MAX]);

/*
 * Opens the folder, which is sure to lie beneath the cgroup v2 root, and returns its descriptor.
 * *ret_path is its plain form, such as "/user.slice", for the caller to free.
 */
int cgroup_open(const char *path, char **ret_path);

/* A removed cgroup stays open and readable, but its files go. */
bool cgroup_exists(int cgroup);

/* Where its tasks and its descendants' may run. path is its plain form. */
int cgroup_allowed_cpus(int cgroup, const char *path, struct pc_cpuset *ret);

/* The CPU time that it has had since it was made. */
uint64_t cgroup_usage_ns(int cgroup);
bool cgroup_is_populated(int cgroup);

/* The most memory that it has had. 0 without the memory controller, or before Linux 5.19. */
uint64_t cgroup_peak_memory(int cgroup);

/* The online CPUs of its own cpuset, or of the nearest one above. */
int cgroup_effective_cpus(int cgroup, const char *path, struct pc_cpuset *ret);

/* In CPUs: the lowest cpu.max of it and its ancestors, or 0 if none has any. */
double cgroup_cpu_quota(int cgroup, const char *path);
