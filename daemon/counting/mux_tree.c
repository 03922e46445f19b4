#include "daemon/counting/mux_tree.h"

#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "proto/error.h"

enum {
	/* Users can nest cgroups at will. Deeper ones share a node, and so compete as one. */
	DEPTH_MAX = 32,
};

static struct mux_node *add_child(struct mux_node *parent, const char *name, size_t length)
{
	struct mux_node *child = calloc(1, sizeof(*child) + length);

	if (!child)
		return NULL;
	child->parent = parent;
	memcpy(child + 1, name, length);
	HASH_ADD_KEYPTR(hh, parent->children, child + 1, length, child);
	return child;
}

/* With creates, it adds the nodes that are missing, and gives NULL without memory. */
static struct mux_node *descend(struct mux_node *node, const char *path, bool creates)
{
	for (int depth = 0; node && path && depth < DEPTH_MAX; depth++) {
		const char *name = path + strspn(path, "/");
		size_t length = strcspn(name, "/");
		struct mux_node *child;

		HASH_FIND(hh, node->children, name, length, child);
		if (!length || (!child && !creates))
			break;
		node = child ? child : add_child(node, name, length);
		path = name + length;
	}
	return node;
}

const struct mux_node *mux_tree_find(const struct mux_tree *tree, const char *cgroup)
{
	return descend((struct mux_node *)&tree->root, cgroup, false);
}

int mux_tree_add(struct mux_tree *tree, struct mux_group *group, const char *cgroup)
{
	if (!(group->node = descend(&tree->root, cgroup, true)))
		return pc_fail_no_memory();
	DL_APPEND(group->node->groups, group);
	tree->n_groups++;
	return 0;
}

void mux_tree_remove(struct mux_tree *tree, struct mux_group *group)
{
	DL_DELETE(group->node->groups, group);
	group->node = NULL;
	tree->n_groups--;
}

static void free_children(struct mux_node *node)
{
	struct mux_node *child = node->children;

	HASH_CLEAR(hh, node->children);
	for (struct mux_node *next; child; child = next) {
		next = child->hh.next;
		free_children(child);
		free(child);
	}
}

void mux_tree_clear(struct mux_tree *tree)
{
	free_children(&tree->root);
	*tree = (struct mux_tree){ 0 };
}

void mux_tree_mark_changed(struct mux_tree *tree, struct mux_node *node)
{
	if (node->has_changed)
		return;
	node->has_changed = true;
	LL_PREPEND2(tree->changed, node, next_changed);
}

static bool has_changed_ancestor(const struct mux_node *node)
{
	while ((node = node->parent) && !node->has_changed)
		continue;
	return node;
}

/* A node that is still marked as changed is in the list, and gets its own turn. */
static void prune(struct mux_tree *tree, struct mux_node *node)
{
	while (node->parent && !node->groups && !node->children && !node->has_changed) {
		struct mux_node *parent = node->parent;

		tree->n_crowded -= node->is_crowded;
		// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the table has this node
		HASH_DEL(parent->children, node);
		free(node);
		node = parent;
	}
}

void mux_tree_visit_changes(struct mux_tree *tree, void (*visit)(struct mux_node *top, void *data),
                            void *data)
{
	for (struct mux_node *node = tree->changed; node; node = node->next_changed)
		if (!has_changed_ancestor(node))
			visit(node, data);

	while (tree->changed) {
		struct mux_node *node = tree->changed;

		tree->changed = node->next_changed;
		node->has_changed = false;
		prune(tree, node);
	}
}

struct mux_node *mux_node_next(const struct mux_node *node, const struct mux_node *top)
{
	if (node->children)
		return node->children;
	while (node != top && !node->hh.next)
		node = node->parent;
	return node == top ? NULL : node->hh.next;
}

size_t mux_node_loads(const struct mux_node *node, bool only_running, const struct pmu_load **ret)
{
	size_t count = 0;

	for (; node; node = node->parent)
		for (const struct mux_group *each = node->groups; each && count < PC_EVENTS_MAX;
		     each = each->next)
			if (!(only_running && each->group->is_paused))
				ret[count++] = each->load;
	return count;
}

static unsigned own_size(const struct mux_node *node)
{
	unsigned size = 0;

	for (const struct mux_group *each = node->groups; each; each = each->next)
		size += group_size(each->group);
	return size;
}

unsigned mux_node_size(const struct mux_node *node)
{
	unsigned largest = 0;

	for (const struct mux_node *child = node->children; child; child = child->hh.next) {
		unsigned size = mux_node_size(child);

		largest = MAX(largest, size);
	}
	return own_size(node) + largest;
}

/* A group that does not even fit alone has nothing to take turns with. */
static bool is_crowded(const struct mux_tree *tree, const struct mux_node *node,
                       const struct core_pmu *pmu, unsigned capacity)
{
	const struct pmu_load *loads[PC_EVENTS_MAX + 1];
	size_t count = mux_node_loads(node, false, loads);
	unsigned size = 0;

	for (; node; node = node->parent)
		size += own_size(node);
	loads[count] = tree->samplers;
	return count > 1 && (count == PC_EVENTS_MAX || size > capacity ||
	                     !pmu_loads_fit(pmu, loads, count + (tree->samplers != NULL)));
}

void mux_tree_review(struct mux_tree *tree, struct mux_node *top, const struct core_pmu *pmu,
                     unsigned capacity)
{
	for (struct mux_node *node = top; node; node = mux_node_next(node, top)) {
		tree->n_crowded -= node->is_crowded;
		node->is_crowded = node->groups && is_crowded(tree, node, pmu, capacity);
		tree->n_crowded += node->is_crowded;
	}
}
