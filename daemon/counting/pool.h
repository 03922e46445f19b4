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

/* After a restart: this group, if another session has restored it in that context, or NULL. */
struct group *pool_find_restored(struct pool_key key, const Saved__Group *saved);

int pool_add(struct pool_key key, struct group *group);

/*
 * After a restart. Sessions that share a group saved it at different times, and the last knew most.
 * Notes that one saved it at this time, and returns whether that is the latest so far.
 */
bool pool_note_saved(const struct group *group, uint64_t saved_ns);

/* Drops a reference to a group, pooled or not. The last one closes it. */
void pool_release(struct group *group);
