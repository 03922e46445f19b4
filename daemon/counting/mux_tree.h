/*
 * The groups of one mux context, by cgroup. Groups compete only with those above and beneath them,
 * so a change at one node concerns only its ancestors and its subtree, however large the tree is.
 * The groups of a whole CPU, and all those of a thread, are at the root.
 */
#pragma once

#include <uthash.h>

#include "daemon/counting/mux_group.h"

struct mux_node {
	struct mux_node *parent, *children;
	struct mux_group *groups;
	bool is_crowded; /* it has groups, and they do not all fit beside those above */
	bool has_changed;
	struct mux_node *next_changed;
	UT_hash_handle hh; /* among its parent's children, by name */
};

/* Start from zero. */
struct mux_tree {
	struct mux_node root;
	struct mux_node *changed;
	size_t n_groups, n_crowded;
	const struct pmu_load *samplers; /* that its groups must fit beside; may be NULL */
};

/* With a NULL cgroup it goes to the root. Neither of these two marks its node as changed. */
int mux_tree_add(struct mux_tree *tree, struct mux_group *group, const char *cgroup);
void mux_tree_remove(struct mux_tree *tree, struct mux_group *group);

/* Frees the nodes, and leaves the groups alone. */
void mux_tree_clear(struct mux_tree *tree);

void mux_tree_mark_changed(struct mux_tree *tree, struct mux_node *node);

/* Visits each changed node that has no changed ancestor, and frees those that are left empty. */
void mux_tree_visit_changes(struct mux_tree *tree, void (*visit)(struct mux_node *top, void *data),
                            void *data);

/* The deepest node that holds this cgroup. */
const struct mux_node *mux_tree_find(const struct mux_tree *tree, const char *cgroup);

/* Parents come before their children. NULL after the last node of top's subtree. */
struct mux_node *mux_node_next(const struct mux_node *node, const struct mux_node *top);

/* Declares "each". */
#define FOR_EACH_GROUP_BENEATH(top)                                                        \
	for (const struct mux_node *node_ = top; node_; node_ = mux_node_next(node_, top)) \
		for (const struct mux_group *each = node_->groups; each; each = each->next)

/*
 * The loads of the groups at this node and above. It stops at PC_EVENTS_MAX, which no PMU has room
 * for.
 */
size_t mux_node_loads(const struct mux_node *node, bool only_running, const struct pmu_load **ret);

/* The counters that it would take for all groups at and beneath this node to run at once. */
unsigned mux_node_size(const struct mux_node *node);

/* Brings is_crowded up to date in top's subtree. A NULL PMU is as for pmu_loads_fit(). */
void mux_tree_review(struct mux_tree *tree, struct mux_node *top, const struct core_pmu *pmu,
                     unsigned capacity);
