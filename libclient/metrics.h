/* Metrics in result documents. Each carries its formula, so it can be worked out again anywhere. */
#pragma once

#include <jansson.h>

/* One with no value yet, as a new reference. */
json_t *pc_metric_new(const char *name, const char *numerator, const char *denominator,
                      double scale, const char *unit);

/* Gives the owner its own copy of each of the metrics, worked out from its counts. */
void pc_metrics_apply(json_t *owner, const json_t *metrics);
