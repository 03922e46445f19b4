/*
 * Which groups get the counters of one CPU or thread for the next slice. Pure, given its seed.
 *
 * Groups stand at the nodes of a tree: the CPU at the root, and cgroups below it. Only one path
 * from the root is ever live, so it is each path that must fit, and sibling cgroups never compete.
 *
 * Each slice, owners take turns at choosing a group, so time is shared by uid however many groups
 * each has. Monitors choose first in half of the slices, because a group on the CPU competes with
 * every cgroup's at once. Each owner's groups go in rounds, and each round in a fresh random order.
 */
#pragma once

#include "proto/base.h"

struct schedule_node {
	int parent; /* -1 for the root */
	unsigned load, load_below;
};

struct schedule_item {
	int node;
	unsigned size; /* in counters */
	double due;    /* the round of its next turn, with a random fraction */
	bool runs;
};

/* An item has one for each uid that wants it. */
struct schedule_claim {
	struct schedule_item *item;
	uint32_t owner;
	bool is_monitor;
	unsigned level;
	uint64_t rank;
};

struct schedule {
	unsigned capacity; /* at least 1 */
	uint64_t random;
	size_t n_items, n_claims;
	struct schedule_node *nodes;
	struct schedule_item *items;
	struct schedule_claim *claims;
};

/* The counters that it would take for everything to run at once. */
unsigned schedule_demand(struct schedule *schedule);

/* Begins the first round. */
void schedule_start(struct schedule *schedule);

/* Sets each item's runs. One that is larger than the capacity runs alone. */
void schedule_next(struct schedule *schedule);

/* The share of one CPU that all rotation may take, when this many CPUs are being rotated. */
double schedule_allowance(size_t n_cpus);

/* A slice of random length, over which a switch that costs this much stays within its share. */
uint64_t schedule_slice_ns(struct schedule *schedule, double cost_ns, double share);
