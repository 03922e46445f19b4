/*
 * New cgroups. The program gives each a row inside mkdir, before a task can enter it, and tells the
 * daemon afterwards. A listener keeps the rows that it wants until it has counters for them. So a
 * cgroup is counted from its first instruction, even if it has gone by the time that pcd looks.
 */
#pragma once

#include "daemon/bpf/rows.h"

struct birth_listener;

/* Once the program is loaded, and before the sandbox. */
int births_open(void);
void births_close(void);

/* Hears of later cgroups at these levels, a bit for each. NULL without memory. */
struct birth_listener *birth_listener_new(uint32_t levels,
                                          bool (*wants)(const void *data, const char *path),
                                          const void *data);
void birth_listener_free(struct birth_listener *listener);

/* When the cgroup was made, or 0 if that was not heard. Hold its row first: it is forgotten here.
 */
uint64_t birth_listener_claim(struct birth_listener *listener, uint64_t cgroup);

/* The oldest cgroup that has had this path and has not been claimed, or 0. */
uint64_t birth_listener_find(struct birth_listener *listener, const char *path);
