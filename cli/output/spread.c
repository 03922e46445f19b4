#include "cli/output/spread.h"

#include "libclient/results/combine.h"

static int by_amount(const void *a, const void *b)
{
	double x = json_number_value(*(json_t *const *)a),
	       y = json_number_value(*(json_t *const *)b);

	return (x > y) - (x < y);
}

static json_t *midpoint(const json_t *low, const json_t *high)
{
	json_int_t a = json_integer_value(low), b = json_integer_value(high);

	if (json_is_integer(low) && json_is_integer(high) && a % 2 == b % 2)
		return json_integer(a / 2 + b / 2 + a % 2);
	return json_real(json_number_value(low) / 2 + json_number_value(high) / 2);
}

static json_t *spread_of(const json_t *amounts)
{
	PC_AUTO(free) json_t **sorted = calloc(json_array_size(amounts) + 1, sizeof(*sorted));
	size_t count = 0;

	for (size_t i = 0; sorted && i < json_array_size(amounts); i++)
		if (json_is_number(json_array_get(amounts, i)))
			sorted[count++] = json_array_get(amounts, i);
	if (!count)
		return NULL;

	qsort(sorted, count, sizeof(*sorted), by_amount);
	return json_pack("{sO so sO}", "min", sorted[0], "median",
	                 midpoint(sorted[(count - 1) / 2], sorted[count / 2]), "max",
	                 sorted[count - 1]);
}

json_t *spread_of_field(const json_t *shares, const char *key)
{
	json_auto_t *amounts = json_array();

	for (size_t i = 0; i < json_array_size(shares); i++)
		json_array_append(amounts, json_object_get(json_array_get(shares, i), key));
	return spread_of(amounts);
}

json_t *spread_of_count(const json_t *shares, const json_t *count, size_t index)
{
	json_auto_t *counts = json_array();

	for (size_t i = 0; i < json_array_size(shares); i++)
		json_array_append(
			counts, pc_counts_find(json_object_get(json_array_get(shares, i), "counts"),
		                               count, index));
	return spread_of_field(counts, "value");
}

static struct phrase cell(const json_t *spread, const char *key, const char *unit)
{
	json_t *amount = json_object_get(spread, key);
	/* A median that lies between two counts is no reason for decimals. */
	bool is_halfway = json_is_real(amount) && json_is_integer(json_object_get(spread, "max"));
	json_auto_t *shown = is_halfway ? json_integer((json_int_t)json_real_value(amount))
	                                : json_incref(amount);

	return spread ? human_amount(shown, unit) : phrase("%s", "");
}

struct spread_cells spread_cells(const json_t *spread, const char *unit)
{
	return (struct spread_cells){ cell(spread, "min", unit), cell(spread, "median", unit),
		                      cell(spread, "max", unit) };
}
