/* The reader of region tables, on tables that no correct program would write. */
#include "libclient/regions/shm_format.h"
#include "tests/table_as_json.h"
#include "tests/unit/testing.h"

enum {
	N_EVENTS = 2,
	N_RECORDS = 6,
};

static size_t table_size(void)
{
	return sizeof(struct pc_table_header) + N_RECORDS * pc_record_size(N_EVENTS);
}

static struct pc_record *record_at(struct pc_table_header *table, size_t index)
{
	return pc_table_record(table, N_EVENTS, index);
}

static void put_region(struct pc_table_header *table, size_t index, uint32_t parent,
                       const char *name, int64_t value)
{
	struct pc_record *record = record_at(table, index);
	struct pc_total *totals = pc_record_totals(record, N_EVENTS, 3);

	*record = (struct pc_record){
		.kind = PC_RECORD_REGION, .parent = parent, .begun = 3, .calls = 3
	};
	snprintf(record->name, sizeof(record->name), "%s", name);
	totals[0] = (struct pc_total){ { 1000, 0, 0 }, 1, 900 };
	totals[1] = (struct pc_total){ { value, 200, 0 }, 1, value };
	totals[2] = (struct pc_total){ { value, 200, 600 }, 1, value };
}

/* Two threads have "outer", and the first has "inner" inside it. One record is unused. */
static struct pc_table_header *good_table(void)
{
	struct pc_table_header *table = calloc(1, table_size());

	*table = (struct pc_table_header){
		.magic = PC_TABLE_MAGIC,
		.n_events = N_EVENTS,
		.n_records = N_RECORDS,
		.rank = -1,
		.events = { { .name = "always", .scale = 1 }, { .name = "sometimes", .scale = 1 } },
	};
	*record_at(table, 0) =
		(struct pc_record){ .kind = PC_RECORD_THREAD, .tid = 10, .has_counted = true };
	*record_at(table, 1) =
		(struct pc_record){ .kind = PC_RECORD_THREAD, .tid = 11, .has_counted = true };
	put_region(table, 2, 0, "outer", 100);
	put_region(table, 4, 1, "outer", 20);
	put_region(table, 5, 2, "inner", 3);
	return table;
}

/* The unused record has the estimates of the first thread's "outer". The other's is exact. */
static struct pc_table_header *table_with_estimates(void)
{
	struct pc_table_header *table = good_table();

	pc_record_totals(record_at(table, 4), N_EVENTS, 3)[2].sum.lost_ns = 0;
	record_at(table, 2)->estimates = 3;
	((struct pc_estimates_record *)record_at(table, 3))->region = 2;
	*pc_table_estimate(table, N_EVENTS, 3, 1) = (struct pc_estimate){ .values = { 0, 350 },
		                                                          .from_daemon = 250,
		                                                          .daemon_margin = 900 };
	return table;
}

static json_int_t integer_field(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static const char *text_field(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static const json_t *outer_count(const json_t *document, size_t index)
{
	return json_array_get(
		json_object_get(json_array_get(json_object_get(document, "regions"), 0), "counts"),
		index);
}

TEST(threads_are_scaled_and_summed)
{
	PC_AUTO(free) struct pc_table_header *table = good_table();
	json_auto_t *document = table_as_json(table, table_size());

	assert_int_equal(integer_field(outer_count(document, 0), "value"), 120);
	assert_string_equal(text_field(outer_count(document, 0), "status"), "exact");
	assert_int_equal(integer_field(outer_count(document, 1), "value"), 480);
	assert_string_equal(text_field(outer_count(document, 1), "status"), "estimated");
	assert_null(json_object_get(document, "dropped"));
}

TEST(the_writers_estimate_and_its_margin_go_into_the_sum)
{
	PC_AUTO(free) struct pc_table_header *table = table_with_estimates();
	json_auto_t *document = table_as_json(table, table_size());

	assert_int_equal(integer_field(outer_count(document, 0), "value"), 120);
	assert_int_equal(integer_field(outer_count(document, 1), "value"), 370);
	assert_true(json_number_value(json_object_get(outer_count(document, 1), "margin")) == 30);
	assert_null(json_object_get(document, "dropped"));
}

TEST(what_an_earlier_library_left_in_place_of_the_estimates_is_ignored)
{
	for (uint32_t junk = 1; junk <= N_RECORDS; junk++) {
		PC_AUTO(free) struct pc_table_header *table = good_table();

		record_at(table, 2)->estimates = junk;

		json_auto_t *document = table_as_json(table, table_size());
		assert_int_equal(integer_field(outer_count(document, 1), "value"), 480);
	}
}

TEST(a_call_that_was_being_recorded_changes_nothing)
{
	PC_AUTO(free) struct pc_table_header *table = good_table();

	record_at(table, 2)->begun++;
	memset(pc_record_totals(record_at(table, 2), N_EVENTS, 4), 0x55,
	       2 * sizeof(struct pc_total));

	json_auto_t *document = table_as_json(table, table_size());
	assert_int_equal(integer_field(outer_count(document, 0), "value"), 120);
	assert_int_equal(
		integer_field(json_array_get(json_object_get(document, "regions"), 0), "open"), 1);
}

TEST(a_thread_without_counters_leaves_the_sum_partial)
{
	PC_AUTO(free) struct pc_table_header *table = good_table();

	*record_at(table, 0) = (struct pc_record){ .kind = PC_RECORD_THREAD, .name = "no room" };

	json_auto_t *document = table_as_json(table, table_size());
	assert_int_equal(integer_field(outer_count(document, 0), "value"), 20);
	assert_string_equal(text_field(outer_count(document, 0), "status"), "partial");
	assert_string_equal(text_field(outer_count(document, 0), "reason"), "no room");
}

TEST(a_loop_of_parents_is_left_out_and_named)
{
	PC_AUTO(free) struct pc_table_header *table = good_table();

	record_at(table, 2)->parent = 5;
	table->n_records = UINT32_MAX;

	json_auto_t *document = table_as_json(table, table_size());
	assert_int_equal(integer_field(outer_count(document, 0), "value"), 20);
	assert_int_equal(integer_field(json_object_get(document, "dropped"), "damaged_records"), 2);
}

TEST(random_damage_always_gives_valid_json)
{
	static const uint64_t extremes[] = {
		0, 1, 5, INT64_MAX, UINT64_MAX, UINT64_C(1) << 63, UINT64_C(0x7ff8) << 48
	};
	const size_t used_header = offsetof(struct pc_table_header, events[N_EVENTS]);
	unsigned seed = 1;

	for (int round = 0; round < 5000; round++) {
		PC_AUTO(free)
		struct pc_table_header *table = round % 2 ? table_with_estimates() : good_table();

		for (int hits = 1 + rand_r(&seed) % 40; hits; hits--) {
			size_t at = rand_r(&seed) % 8
			                    ? sizeof(*table) + rand_r(&seed) % (table_size() -
			                                                        sizeof(*table))
			                    : rand_r(&seed) % used_header;
			uint64_t noise = (uint64_t)rand_r(&seed) * UINT64_C(0x9e3779b97f4a7c15);

			((uint64_t *)table)[at / 8] =
				rand_r(&seed) % 2 ? noise : extremes[noise % PC_LENGTH(extremes)];
		}

		json_auto_t *document = table_as_json(
			table, round % 10 ? table_size() : rand_r(&seed) % table_size());
		PC_AUTO(free) char *text = json_dumps(document, 0);
		assert_non_null(text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(threads_are_scaled_and_summed),
		cmocka_unit_test(the_writers_estimate_and_its_margin_go_into_the_sum),
		cmocka_unit_test(what_an_earlier_library_left_in_place_of_the_estimates_is_ignored),
		cmocka_unit_test(a_call_that_was_being_recorded_changes_nothing),
		cmocka_unit_test(a_thread_without_counters_leaves_the_sum_partial),
		cmocka_unit_test(a_loop_of_parents_is_left_out_and_named),
		cmocka_unit_test(random_damage_always_gives_valid_json),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
