#include "libclient/metrics.h"

#include <string.h>

#include "libclient/combine.h"
#include "libclient/document.h"
#include "libclient/fields.h"

json_t *pc_metric_new(const char *name, const char *numerator, const char *denominator,
                      double scale, const char *unit)
{
	return json_pack("{so sn so* so so sf}", "name", pc_json_text(name), "value", "unit",
	                 *unit ? pc_json_text(unit) : NULL, "numerator", pc_json_text(numerator),
	                 "denominator", pc_json_text(denominator), "scale", scale);
}

/* A metric's own pair comes after any that the user listed, and only that one ran together. */
static size_t find_denominator(const json_t *counts, const json_t *metric)
{
	size_t i = json_array_size(counts);

	while (i-- > 1)
		if (strcmp(text_field(json_array_get(counts, i - 1), "event"),
		           text_field(metric, "numerator")) == 0 &&
		    strcmp(text_field(json_array_get(counts, i), "event"),
		           text_field(metric, "denominator")) == 0)
			return i;
	return 0;
}

static json_t *work_out(json_t *formula, const json_t *counts)
{
	json_t *metric = json_copy(formula);
	size_t at = find_denominator(counts, metric);
	const json_t *above = json_array_get(counts, at - 1), *below = json_array_get(counts, at);

	json_object_set_new(metric, "value", json_null());
	json_object_set_new(metric, "status",
	                    json_string(pc_status_name(at ? PC_EXACT : PC_NOT_COUNTED)));
	json_object_set_new(metric, "coverage", json_real(at ? 1 : 0));
	json_object_del(metric, "reason");
	if (!at) {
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
