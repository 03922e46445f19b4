#include "cli/profile/report.h"
#include "cli/output/spread.h"
#include "cli/saved.h"
#include "cli/verbs.h"
#include "libclient/regions/tree.h"
#include "libclient/results/combine.h"
#include "libclient/results/document.h"
#include "libclient/results/fields.h"
#include "libclient/results/metrics.h"
#include "proto/error.h"
#include "proto/text.h"

/* A new object with those of the keys that the source has. */
static json_t *pick(const json_t *source, const char *const *keys)
{
	json_t *picked = json_object();

	for (; *keys; keys++)
		json_object_set(picked, *keys, json_object_get(source, *keys));
	return picked;
}

#define PICK(source, ...) pick(source, (const char *const[]){ __VA_ARGS__, NULL })

static void add_metrics(struct pc_tree *tree, const json_t *owner)
{
	const json_t *metrics = json_object_get(owner, "metrics");

	for (size_t i = 0; i < json_array_size(metrics); i++)
		pc_tree_add_metric(tree, json_array_get(metrics, i));
}

static void add_regions(struct pc_tree *tree, const json_t *document, size_t index)
{
	const json_t *regions = json_object_get(document, "regions");

	for (size_t i = 0; i < json_array_size(regions); i++) {
		const json_t *region = json_array_get(regions, i),
			     *path = json_object_get(region, "path");
		json_t *node = pc_tree_root(tree, json_is_true(json_object_get(region, "phase")));
		json_auto_t *share = PICK(region, "calls", "open", "wall_ns", "wall_min_ns",
		                          "wall_max_ns", "counts");

		for (size_t depth = 0; depth < json_array_size(path); depth++)
			node = pc_tree_child(node, text_of(json_array_get(path, depth)));
		json_object_set_new(share, "report", json_integer((json_int_t)index));
		json_object_set(share, "rank", json_object_get(document, "rank"));
		pc_tree_add_share(node, share, "ranks");
		add_metrics(tree, region);
	}
}

static void add_mishaps(struct pc_tree *tree, const json_t *document)
{
	const json_t *unmatched = json_object_get(document, "unmatched_ends");
	const char *why;
	json_t *count;

	for (size_t i = 0; i < json_array_size(unmatched); i++)
		pc_tree_add_unmatched_ends(tree, text_field(json_array_get(unmatched, i), "name"),
		                           integer_field(json_array_get(unmatched, i), "calls"));
	json_object_foreach (json_object_get(document, "dropped"), why, count)
		pc_tree_add_dropped(tree, why, json_integer_value(count));
}

static void add_notes(json_t *notes, const json_t *more)
{
	for (size_t i = 0; i < json_array_size(more); i++) {
		size_t known = 0;

		while (known < json_array_size(notes) &&
		       !json_equal(json_array_get(notes, known), json_array_get(more, i)))
			known++;
		if (known == json_array_size(notes))
			json_array_append(notes, json_array_get(more, i));
	}
}

static void add_spreads(json_t *owner, const json_t *shares)
{
	const json_t *counts = json_object_get(owner, "counts");

	json_object_set_new(owner, "wall_spread_ns", spread_of_field(shares, "wall_ns"));
	for (size_t i = 0; i < json_array_size(counts); i++) {
		json_t *count = json_array_get(counts, i);

		json_object_del(count, "stddev");
		json_object_set_new(count, "spread", spread_of_count(shares, count, i));
	}
}

static json_t *merge(const json_t *documents, const json_t *paths)
{
	PC_AUTO(pc_tree_clear) struct pc_tree tree = pc_tree_new();
	json_t *merged =
		json_pack("{si s[] si s[] s[] s[] s[]}", "version", PC_DOCUMENT_VERSION, "reports",
	                  "elapsed_ns", 0, "counts", "metrics", "regions", "notes");

	for (size_t i = 0; i < json_array_size(documents); i++) {
		const json_t *document = json_array_get(documents, i);
		json_t *report =
			PICK(document, "host", "job", "rank", "program", "target", "elapsed_ns");

		json_object_set(report, "file", json_array_get(paths, i));
		json_array_append_new(json_object_get(merged, "reports"), report);
		if (number_field(document, "elapsed_ns") > number_field(merged, "elapsed_ns"))
			json_object_set(merged, "elapsed_ns",
			                json_object_get(document, "elapsed_ns"));

		pc_counts_add(json_object_get(merged, "counts"),
		              json_object_get(document, "counts"));
		add_notes(json_object_get(merged, "notes"), json_object_get(document, "notes"));
		add_regions(&tree, document, i);
		add_mishaps(&tree, document);
		add_metrics(&tree, document);
		pc_tree_add_origin(&tree, PICK(document, "host", "job", "program"));
	}
	pc_tree_into_document(&tree, merged);
	if (json_array_size(json_object_get(merged, "counts")))
		pc_metrics_apply(merged, tree.metrics);

	const json_t *regions = json_object_get(merged, "regions");
	add_spreads(merged, documents);
	for (size_t i = 0; i < json_array_size(regions); i++)
		add_spreads(json_array_get(regions, i),
		            json_object_get(json_array_get(regions, i), "ranks"));
	return merged;
}

/* Either would count some rank's work twice, or take a total for a rank. */
static int check_mergeable(const json_t *documents, const json_t *paths)
{
	json_auto_t *seen = json_object();

	for (size_t i = 0; i < json_array_size(documents); i++) {
		const json_t *document = json_array_get(documents, i);
		json_auto_t *identity =
			PICK(document, "host", "session", "target", "rank", "elapsed_ns");
		PC_AUTO(free) char *key = json_dumps(identity, JSON_COMPACT | JSON_SORT_KEYS);
		struct pc_quoted path = pc_quote(text_of(json_array_get(paths, i)));
		size_t twin = (size_t)integer_field(seen, key ? key : "");

		if (json_object_get(document, "reports"))
			return pc_fail(
				-EINVAL,
				"%s is already a merge; give the reports that it was made from",
				path.text);
		if (twin && json_equal(document, json_array_get(documents, twin - 1)))
			return pc_fail(-EINVAL, "%s is the same report as %s; give it once",
			               path.text,
			               pc_quote(text_of(json_array_get(paths, twin - 1))).text);
		json_object_set_new(seen, key, json_integer((json_int_t)i + 1));
	}
	return 0;
}

int verb_report(const struct options *options)
{
	struct output output = { .stream = stdout,
		                 .format = options->format,
		                 .per_thread = options->breakdown != 0 };
	json_auto_t *documents = json_array(), *paths = json_array();
	int r = 0;

	if (options->format > FORMAT_CSV || file_is_profile(options->operands[0]))
		return report_profiles(options);
	for (char **path = options->operands; r == 0 && *path; path++)
		r = saved_load(*path, documents, paths);
	if (r < 0)
		return r;
	if (json_array_size(documents) == 1)
		return output_document(&output, json_array_get(documents, 0));

	r = check_mergeable(documents, paths);
	if (r < 0)
		return r;
	json_auto_t *merged = merge(documents, paths);
	return output_document(&output, merged);
}
