#include "cli/average.h"

#include <math.h>

#include "libclient/results/combine.h"
#include "libclient/results/fields.h"
#include "libclient/results/metrics.h"

static void average_count(json_t *count, const json_t *runs, size_t index)
{
	double mean = 0, squares = 0;
	size_t n_runs = json_array_size(runs);

	/* Welford's method, which stays accurate when large counts differ only a little. */
	for (size_t run = 0; run < n_runs; run++) {
		const json_t *other =
			json_array_get(json_object_get(json_array_get(runs, run), "counts"), index);
		double value = number_field(other, "value"), step = value - mean;

		mean += step / (double)(run + 1);
		squares += step * (value - mean);
		pc_count_take_worst(count, other);
	}
	if (pc_count_status(count) == PC_NOT_COUNTED) {
		json_object_set_new(count, "value", json_null());
		return;
	}

	json_object_del(count, "margin");
	bool is_whole = json_is_integer(json_object_get(count, "value"));
	json_object_set_new(count, "value",
	                    is_whole ? json_integer(llround(mean)) : json_real(mean));
	json_object_set_new(count, "stddev", json_real(sqrt(squares / (double)(n_runs - 1))));
}

json_t *documents_average(const json_t *runs)
{
	size_t n_runs = json_array_size(runs);
	json_t *mean = json_deep_copy(json_array_get(runs, n_runs - 1));
	const json_t *counts = json_object_get(mean, "counts");
	json_int_t elapsed_ns = 0;

	if (n_runs < 2)
		return mean;
	for (size_t i = 0; i < json_array_size(counts); i++)
		average_count(json_array_get(counts, i), runs, i);
	for (size_t run = 0; run < n_runs; run++)
		elapsed_ns += integer_field(json_array_get(runs, run), "elapsed_ns");

	pc_metrics_apply(mean, json_object_get(mean, "metrics"));
	json_object_set_new(mean, "elapsed_ns", json_integer(elapsed_ns / (json_int_t)n_runs));
	if (json_array_size(json_object_get(mean, "regions")))
		json_array_append_new(json_object_get(mean, "notes"),
		                      json_string("the regions are those of the last run"));
	json_object_set_new(mean, "runs", json_integer((json_int_t)n_runs));
	return mean;
}
