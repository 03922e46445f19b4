/*
 * The cgroups that have a row: see maps.h. A row's columns only grow, so all who count one cgroup
 * share its row, and each takes differences.
 */
#pragma once

#include "daemon/bpf/program.h"

struct cgroup_row;

/* How many levels beneath the root a path in plain form is. */
unsigned cgroup_level(const char *path);
bool cgroup_can_have_row(const char *path);

/* For one that can. Fails if there is no room. */
int cgroup_row_hold(uint64_t cgroup, unsigned level, struct cgroup_row **ret);
void cgroup_row_release(struct cgroup_row *row);

/* Whether the program has a row for it, which may be the last daemon's. */
bool cgroup_row_exists(uint64_t cgroup);

/* Gives the row of each CPU, up to this moment. They last until the next call. NULL on failure. */
const struct row *cgroup_row_read(const struct cgroup_row *row);

/* Levels at which the program gives each new cgroup a row, for births.h. A bit for each. */
void rows_set_birth_levels(uint32_t levels);

/* Deletes the row of a new cgroup, unless it has been held. */
void rows_decline(uint64_t cgroup);

/* Once its sessions are restored: deletes the last daemon's other rows. */
void rows_sweep(void);
