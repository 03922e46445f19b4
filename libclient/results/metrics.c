#include "libclient/results/metrics.h"

#include <string.h>

#include "libclient/results/combine.h"
#include "libclient/results/document.h"
#include "libclient/results/fields.h"

json_t *pc_metric_new(const char *name, const char *numerator, const char *denominator,
                      double scale, const char *unit)
{
	return json_pack("{so sn so* so so sf}", "name", pc_json_text(name), "value", "unit",
	                 *unit ? pc_json_text(unit) : NULL, "numerator", pc_json_text(numerator),
	                 "denominator", pc_json_text(denominator), "scale", scale);
}

void pc_metric_set_rows(json_t *metric, uint32_t numerator_row, uint32_t denominator_row)
{
	if (numerator_row && denominator_row)
		json_object_set_new(metric, "rows",
		                    json_pack("[II]", (json_int_t)numerator_row - 1,
		                              (json_int_t)denominator_row - 1));
}

struct terms {
	const json_t *above, *below;
};

static bool is_named(const json_t *count, const json_t *metric, const char *key)
{
	return count && strcasecmp(text_field(count, "event"), text_field(metric, key)) == 0;
}

static bool are_terms(struct terms terms, const json_t *metric)
{
	return is_named(terms.above, metric, "numerator") &&
	       is_named(terms.below, metric, "denominator");
}

/*
 * An event may have several rows, of which only one ran together with the other term. A metric with
 * no rows has the last adjacent pair. In a sum of unlike lists, rows move, and only names are left.
 */
static struct terms find_terms(const json_t *counts, const json_t *metric)
{
	const json_t *rows = json_object_get(metric, "rows");
	struct terms terms = {
		json_array_get(counts, (size_t)json_integer_value(json_array_get(rows, 0))),
		json_array_get(counts, (size_t)json_integer_value(json_array_get(rows, 1))),
	};

	for (size_t i = json_array_size(counts); !are_terms(terms, metric) && i-- > 1;)
		terms = (struct terms){ json_array_get(counts, i - 1), json_array_get(counts, i) };
	if (are_terms(terms, metric))
		return terms;

	terms = (struct terms){ 0 };
	for (size_t i = 0; rows && i < json_array_size(counts); i++) {
		const json_t *count = json_array_get(counts, i);

		terms.above = is_named(count, metric, "numerator") ? count : terms.above;
		terms.below = is_named(count, metric, "denominator") ? count : terms.below;
	}
	return terms;
}

static json_t *work_out(json_t *formula, const json_t *counts)
{
	json_t *metric = json_copy(formula);
	struct terms terms = find_terms(counts, metric);
	const json_t *above = terms.above, *below = terms.below;
	bool has_terms = above && below;

	json_object_set_new(metric, "value", json_null());
	json_object_set_new(metric, "status",
	                    json_string(pc_status_name(has_terms ? PC_EXACT : PC_NOT_COUNTED)));
	json_object_set_new(metric, "coverage", json_real(has_terms ? 1 : 0));
	json_object_del(metric, "reason");
	if (!has_terms) {
		json_object_set_new(metric, "reason",
		                    json_string("its events were not counted together"));
		return metric;
	}

	pc_count_take_worst(metric, above);
	pc_count_take_worst(metric, below);
	if (pc_count_status(metric) == PC_NOT_COUNTED)
		return metric;
	if (number_field(below, "value") != 0)
		json_object_set_new(
			metric, "value",
			json_real(number_field(metric, "scale") * number_field(above, "value") /
		                  number_field(below, "value")));
	else if (!json_object_get(metric, "reason"))
		json_object_set_new(metric, "reason", json_string("its divisor is 0"));
	return metric;
}

void pc_metrics_apply(json_t *owner, const json_t *metrics)
{
	json_auto_t *applied = json_array();

	for (size_t i = 0; i < json_array_size(metrics); i++)
		json_array_append_new(applied, work_out(json_array_get(metrics, i),
		                                        json_object_get(owner, "counts")));
	if (json_array_size(applied))
		json_object_set(owner, "metrics", applied);
}
