/* How far two values can be apart by chance, at 95% confidence. */
#pragma once

#include "cli/diff/values.h"

/* From the deviations between runs. No amount if neither value has one. */
struct pc_amount noise_of_runs(const struct value *a, int64_t a_runs, const struct value *b,
                               int64_t b_runs);

/* From the margins of multiplexing or of sampling. It is 0 for exact values. */
double noise_of_margins(const struct value *a, const struct value *b);
