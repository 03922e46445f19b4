#include "libclient/results/combine.h"

#include <string.h>

#include "libclient/results/document.h"
#include "libclient/results/fields.h"

enum pc_status pc_count_status(const json_t *count)
{
	enum pc_status status = PC_EXACT;

	while (status < PC_NOT_COUNTED &&
	       strcmp(pc_status_name(status), text_field(count, "status")) != 0)
		status++;
	return status;
}

static void copy_field(json_t *into, const json_t *other, const char *key)
{
	json_object_set(into, key, json_object_get(other, key));
}

void pc_count_take_worst(json_t *into, const json_t *other)
{
	if (number_field(other, "coverage") < number_field(into, "coverage"))
		copy_field(into, other, "coverage");
	if (pc_count_status(other) > pc_count_status(into)) {
		copy_field(into, other, "status");
		copy_field(into, other, "reason");
	}
}

void pc_field_add(json_t *into, const json_t *other, const char *key)
{
	const json_t *a = json_object_get(into, key), *b = json_object_get(other, key);
	json_int_t sum;

	if (!json_is_number(b))
		return;
	if (json_is_real(a) || json_is_real(b) ||
	    __builtin_add_overflow(json_integer_value(a), json_integer_value(b), &sum))
		json_object_set_new(into, key,
		                    json_real(json_number_value(a) + json_number_value(b)));
	else
		json_object_set_new(into, key, json_integer(sum));
}

void pc_field_widen(json_t *into, const json_t *other, const char *min_key, const char *max_key)
{
	if (!json_object_get(other, min_key))
		return;
	if (!json_object_get(into, min_key) ||
	    number_field(other, min_key) < number_field(into, min_key))
		copy_field(into, other, min_key);
	if (!json_object_get(into, max_key) ||
	    number_field(other, max_key) > number_field(into, max_key))
		copy_field(into, other, max_key);
}

static bool is_same_event(const json_t *a, const json_t *b)
{
	return a && strcasecmp(text_field(a, "event"), text_field(b, "event")) == 0 &&
	       strcmp(text_field(a, "mode"), text_field(b, "mode")) == 0;
}

/* The hint also keeps apart the places of an event that is listed twice. */
json_t *pc_counts_find(const json_t *counts, const json_t *like, size_t hint)
{
	if (is_same_event(json_array_get(counts, hint), like))
		return json_array_get(counts, hint);
	for (size_t i = 0; i < json_array_size(counts); i++)
		if (is_same_event(json_array_get(counts, i), like))
			return json_array_get(counts, i);
	return NULL;
}

static void make_partial(json_t *count)
{
	if (json_is_number(json_object_get(count, "value")))
		json_object_set_new(count, "status", json_string(pc_status_name(PC_PARTIAL)));
}

static void add_count(json_t *sum, const json_t *count)
{
	pc_count_take_worst(sum, count);
	pc_field_add(sum, count, "value");
	json_object_del(sum, "margin");
	pc_field_widen(sum, count, "min", "max");
	if (pc_count_status(sum) == PC_NOT_COUNTED)
		make_partial(sum);
}

static void note_absence(json_t *sum)
{
	if (pc_count_status(sum) < PC_PARTIAL) {
		make_partial(sum);
		json_object_set_new(sum, "reason",
		                    json_string("some processes did not count this event"));
	}
}

void pc_counts_add(json_t *sums, const json_t *counts)
{
	size_t n_sums = json_array_size(sums);

	for (size_t i = 0; i < n_sums; i++) {
		json_t *sum = json_array_get(sums, i);
		const json_t *count = pc_counts_find(counts, sum, i);

		if (count)
			add_count(sum, count);
		else
			note_absence(sum);
	}
	for (size_t i = 0; i < json_array_size(counts); i++) {
		json_t *count = json_array_get(counts, i);

		if (n_sums && pc_counts_find(sums, count, i))
			continue;
		json_array_append_new(sums, json_copy(count));
		if (n_sums)
			note_absence(json_array_get(sums, json_array_size(sums) - 1));
	}
}
