/*
 * Which groups get the counters of one CPU or thread for the next slice. Pure, given its seed and
 * its test of what fits.
 *
 * Groups stand at the nodes of a tree: the CPU at the root, and cgroups below it. Only one path
 * from the root is ever live, so it is each path that must fit, and sibling cgroups never compete.
 * What a thread wants stands at a leaf of its own, since threads never compete either.
 *
 * Each slice, owners take turns at choosing a group, so time is shared by uid however many groups
 * each has. Monitors choose first in half of the slices, because a group on the CPU competes with
 * every cgroup's at once. Each owner's groups go in rounds, in an order that is drawn once.
 *
 * Evenly spaced turns follow a program's changes best, but a steady beat would resonate with some
 * period. So it is the length of the slices that is random. It drifts over a few slices, which
 * spreads the beat over a wide band, and still gives the groups of one round nearly equal times.
 */
#pragma once

#include "proto/base.h"

struct pmu_load;

/* A node's descendants come directly after it. */
struct schedule_node {
	int parent; /* -1 for the root */
	int last_descendant;
	unsigned size;
	struct schedule_item *running;
};

struct schedule_item {
	int node;
	const struct pmu_load *load; /* NULL for one that fits beside no other */
	unsigned size;               /* in counters, against the capacity */
	bool is_for_thread;          /* it has no claim, and only keeps room free */
	bool is_fixed;               /* it has no claim, and runs or not as it does now */

	double due; /* the round of its next turn, and as a fraction its place in each round */
	bool runs;
	struct schedule_item *next_running;
};

/* An item has one for each uid that wants it. */
struct schedule_claim {
	struct schedule_item *item;
	uint32_t owner;
	bool is_monitor;
	unsigned level;
	uint64_t rank;
};

struct core_pmu;

struct schedule {
	unsigned capacity;
	bool (*fit)(const struct core_pmu *pmu, const struct pmu_load *const *loads, size_t count);
	const struct core_pmu *pmu;
	const struct pmu_load *reserved; /* what runs beside the items all the time; may be NULL */
	uint64_t random;
	double stretch; /* by which the last slice was longer than the mean, as a share of that */

	size_t n_nodes, n_items, n_claims;
	struct schedule_node *nodes;
	struct schedule_item *items;
	struct schedule_claim *claims;
};

/* Begins a round for those that are not fixed, level with the most overdue of those that are. */
void schedule_start(struct schedule *schedule);

/* Sets each item's runs. One that does not even fit alone runs alone. */
void schedule_next(struct schedule *schedule, bool keeps_room_for_threads);

/* The share of one CPU that all rotation may take, when this many CPUs are being rotated. */
double schedule_allowance(size_t n_cpus);

/* The next slice. On average, a switch that costs this much stays within its share. */
uint64_t schedule_slice_ns(struct schedule *schedule, double cost_ns, double share);
