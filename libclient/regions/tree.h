/* Regions of several threads, processes or ranks, summed by call path. */
#pragma once

#include <jansson.h>

#include "proto/base.h"

struct pc_tree {
	json_t *regions; /* a node with no name of its own */
	json_t *phases;  /* the same */
	json_t *unmatched_ends;
	json_t *dropped;
	json_t *origins;
	json_t *metrics;
};

struct pc_tree pc_tree_new(void);
void pc_tree_clear_at_exit(struct pc_tree *tree);

/* Nodes belong to the tree. A child is made on first use. */
json_t *pc_tree_root(const struct pc_tree *tree, bool of_phases);
json_t *pc_tree_child(json_t *node, const char *name);

/* Adds calls, wall time and counts to a node. With a key, the share is also listed under it. */
void pc_tree_add_share(json_t *node, json_t *share, const char *key);

void pc_tree_add_unmatched_ends(struct pc_tree *tree, const char *name, json_int_t calls);
void pc_tree_add_dropped(struct pc_tree *tree, const char *why, json_int_t count);

/* Every region will have this metric. One of a name that is known already is ignored. */
void pc_tree_add_metric(struct pc_tree *tree, json_t *metric);

/* Takes a process's program, job and rank. The document gets what all processes agree on. */
void pc_tree_add_origin(struct pc_tree *tree, json_t *origin);

/* Lists the regions parents first, and uses the tree up. */
void pc_tree_into_document(struct pc_tree *tree, json_t *document);
