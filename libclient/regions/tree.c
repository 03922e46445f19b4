#include "libclient/regions/tree.h"

#include <string.h>

#include "libclient/results/combine.h"
#include "libclient/results/document.h"
#include "libclient/results/fields.h"
#include "libclient/results/metrics.h"

struct pc_tree pc_tree_new(void)
{
	return (struct pc_tree){ json_pack("{s{}}", "children"),
		                 json_pack("{s{}}", "children"),
		                 json_object(),
		                 json_object(),
		                 json_array(),
		                 json_array() };
}

void pc_tree_clear_at_exit(struct pc_tree *tree)
{
	json_decref(tree->regions);
	json_decref(tree->phases);
	json_decref(tree->unmatched_ends);
	json_decref(tree->dropped);
	json_decref(tree->origins);
	json_decref(tree->metrics);
}

json_t *pc_tree_root(const struct pc_tree *tree, bool of_phases)
{
	return of_phases ? tree->phases : tree->regions;
}

json_t *pc_tree_child(json_t *node, const char *name)
{
	json_t *children = json_object_get(node, "children");
	json_auto_t *text = pc_json_text(name);

	if (!json_object_get(children, text_of(text)))
		json_object_set_new(children, text_of(text),
		                    json_pack("{sO sn si si si s[] s[] s{}}", "name", text, "path",
		                              "calls", 0, "open", 0, "wall_ns", 0, "counts",
		                              "threads", "children"));
	return json_object_get(children, text_of(text));
}

void pc_tree_add_share(json_t *node, json_t *share, const char *key)
{
	/* A thread that has finished no call has no counts to add, and is missing none. */
	if (!integer_field(node, "calls"))
		json_array_clear(json_object_get(node, "counts"));
	if (integer_field(share, "calls") || !integer_field(node, "calls"))
		pc_counts_add(json_object_get(node, "counts"), json_object_get(share, "counts"));

	pc_field_add(node, share, "calls");
	pc_field_add(node, share, "open");
	pc_field_add(node, share, "wall_ns");
	pc_field_widen(node, share, "wall_min_ns", "wall_max_ns");

	if (key && !json_object_get(node, key))
		json_object_set_new(node, key, json_array());
	if (key)
		json_array_append(json_object_get(node, key), share);
}

static void add_to_tally(json_t *tally, const char *key, json_int_t count)
{
	json_auto_t *more = json_pack("{sI}", key, count);

	if (count)
		pc_field_add(tally, more, key);
}

void pc_tree_add_unmatched_ends(struct pc_tree *tree, const char *name, json_int_t calls)
{
	json_auto_t *text = pc_json_text(name);

	add_to_tally(tree->unmatched_ends, text_of(text), calls);
}

void pc_tree_add_dropped(struct pc_tree *tree, const char *why, json_int_t count)
{
	add_to_tally(tree->dropped, why, count);
}

void pc_tree_add_metric(struct pc_tree *tree, json_t *metric)
{
	for (size_t i = 0; i < json_array_size(tree->metrics); i++)
		if (strcmp(text_field(json_array_get(tree->metrics, i), "name"),
		           text_field(metric, "name")) == 0)
			return;
	if (json_is_object(metric))
		json_array_append(tree->metrics, metric);
}

static void apply_metrics(json_t *owner, const json_t *metrics)
{
	const json_t *shares =
		json_object_get(owner, json_object_get(owner, "ranks") ? "ranks" : "threads");

	pc_metrics_apply(owner, metrics);
	for (size_t i = 0; i < json_array_size(shares); i++)
		pc_metrics_apply(json_array_get(shares, i), metrics);
}

void pc_tree_add_origin(struct pc_tree *tree, json_t *origin)
{
	json_array_append_new(tree->origins, origin);
}

static void list_children(json_t *node, json_t *path, bool of_phases, json_t *list)
{
	json_auto_t *children = json_incref(json_object_get(node, "children"));
	const char *name;
	json_t *child;

	json_object_del(node, "children");
	json_object_foreach (children, name, child) {
		json_t *longer = json_copy(path);

		json_array_append(longer, json_object_get(child, "name"));
		json_object_set_new(child, "path", longer);
		if (of_phases)
			json_object_set_new(child, "phase", json_true());
		json_array_append(list, child);
		list_children(child, longer, of_phases, list);
	}
}

static void copy_common_origin(const json_t *origins, json_t *document)
{
	const char *key;
	json_t *value;

	json_object_foreach (json_array_get(origins, 0), key, value) {
		size_t agreeing = 1;

		while (json_equal(json_object_get(json_array_get(origins, agreeing), key), value))
			agreeing++;
		if (agreeing == json_array_size(origins))
			json_object_set(document, key, value);
	}
}

void pc_tree_into_document(struct pc_tree *tree, json_t *document)
{
	json_auto_t *empty = json_array(), *regions = json_array(), *unmatched_ends = json_array();
	const char *name;
	json_t *calls;

	list_children(tree->phases, empty, true, regions);
	list_children(tree->regions, empty, false, regions);
	json_object_set(document, "regions", regions);
	for (size_t i = 0; i < json_array_size(regions); i++)
		apply_metrics(json_array_get(regions, i), tree->metrics);

	json_object_foreach (tree->unmatched_ends, name, calls)
		json_array_append_new(unmatched_ends,
		                      json_pack("{ss sO}", "name", name, "calls", calls));
	if (json_array_size(unmatched_ends))
		json_object_set(document, "unmatched_ends", unmatched_ends);
	if (json_object_size(tree->dropped))
		json_object_set(document, "dropped", tree->dropped);
	copy_common_origin(tree->origins, document);
}
