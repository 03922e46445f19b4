/* Metrics in result documents. Each carries its formula, so it can be worked out again anywhere. */
#pragma once

#include <jansson.h>
#include <stdint.h>

/* One with no value yet, as a new reference. */
json_t *pc_metric_new(const char *name, const char *numerator, const char *denominator,
                      double scale, const char *unit);

/* Says which counts its terms are, from 1. With 0, that is not known. */
void pc_metric_set_rows(json_t *metric, uint32_t numerator_row, uint32_t denominator_row);

/* Gives the owner its own copy of each of the metrics, worked out from its counts. */
void pc_metrics_apply(json_t *owner, const json_t *metrics);
