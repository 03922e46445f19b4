/*
 * The groups that CPU and cgroup sessions share. Every group on a cgroup makes its context
 * switches dearer, and every hardware group takes counters, so a request that an open group
 * covers opens nothing. Each session subtracts its own baseline, and so disturbs no other.
 *
 * The pool checks no rights: ask the opener first.
 */
#pragma once

#include "daemon/counting/group.h"

struct pool_key {
	uint64_t cgroup_id; /* 0 for the CPU as a whole */
	int64_t cpu;
};

/* A group in that context that has all of the events, or NULL. */
struct group *pool_find(struct pool_key key, const struct encoding *events, size_t count);

/* The groups of a context are linked through next. */
struct group *pool_first(struct pool_key key);

int pool_add(struct pool_key key, struct group *group);

/* Drops a reference to a group, pooled or not. The last one closes it. */
void pool_release(struct group *group);
