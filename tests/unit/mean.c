/* Means of runs whose every number is known. */
#include "libclient/results/mean.h"
#include "libclient/results/count.h"
#include "libclient/results/metric.h"
#include "tests/unit/testing.h"

static struct pc_arena arena;
static struct pc_results runs;

static int clear(void **state)
{
	(void)state;
	pc_arena_clear(&arena);
	arena = (struct pc_arena){ 0 };
	runs = (struct pc_results){ 0 };
	return 0;
}

static void assert_near(struct pc_amount amount, double expected)
{
	assert_int_not_equal(amount.kind, PC_AMOUNT_NONE);
	assert_true(__builtin_fabs(pc_amount_to_double(amount) - expected) < 1e-6);
}

static struct pc_counts faults(int64_t value, enum pc_status status, double margin)
{
	struct pc_counts counts = { 0 };
	struct pc_count count = {
		.event = pc_event_intern(&arena, "faults", "user", ""),
		.value = status == PC_NOT_COUNTED ? PC_NO_AMOUNT : pc_whole(value),
		.accuracy = { status, status == PC_EXACT ? 1 : 0.5, "" },
		.details = pc_details_keep(&arena, (struct pc_count_details){ .margin = margin }),
	};

	PC_APPEND(&arena, counts, count);
	return counts;
}

static struct pc_result *add_run(int64_t elapsed_ns, struct pc_counts counts)
{
	struct pc_result *run = pc_result_new(&arena);
	struct pc_formula twice = { .name = "twice", .text = "twice = 2 * faults" };

	assert_non_null(run);
	run->elapsed_ns = elapsed_ns;
	run->counts = counts;
	pc_formulas_add(&arena, &run->region_formulas, pc_formula_intern(&arena, twice));
	PC_APPEND(&arena, runs, run);
	return run;
}

static const struct pc_path *add_region(struct pc_result *run, const struct pc_path *parent,
                                        const char *name, int64_t longest_ns, int64_t n_faults)
{
	struct pc_region region = {
		.path = pc_path_child(&arena, parent, name, false),
		.calls = { .finished = 2,
		           .wall_ns = pc_whole(2 * longest_ns + 10),
		           .longest_ns = pc_whole(longest_ns),
		           .wall_min_ns = pc_whole(10),
		           .wall_max_ns = pc_whole(longest_ns) },
		.counts = faults(n_faults, PC_EXACT, 0),
		.balance = { 2, longest_ns + 10, longest_ns, 7, 8, 3 },
	};

	region.metrics = pc_metrics_of(&arena, run->region_formulas,
	                               pc_region_inputs(region.counts, &region.calls));
	PC_APPEND(&arena, region.shares, PC_NEW(&arena, struct pc_share));
	PC_APPEND(&arena, run->regions, region);
	return region.path;
}

TEST(times_counts_and_metrics_of_regions_are_averaged)
{
	for (int64_t i = 1; i <= 3; i++)
		add_region(add_run(1000 * i, faults(1, PC_EXACT, 0)), NULL, "a", 300 * i, 10 * i);

	const struct pc_result *mean = pc_results_mean(runs);
	const struct pc_region *region = mean->regions.items;
	assert_int_equal(mean->elapsed_ns, 2000);
	assert_near(mean->elapsed_stddev_ns, 1000);
	assert_int_equal(region->calls.finished, 2);
	assert_near(region->calls.wall_ns, 1210);
	assert_near(region->wall_stddev_ns, 600);
	assert_near(region->calls.longest_ns, 600);
	assert_near(region->longest_stddev_ns, 300);
	assert_near(region->calls.wall_max_ns, 900);
	assert_near(region->counts.items->value, 20);
	assert_near(region->counts.items->details->stddev, 10);
	assert_near(region->metrics.items->value, 40);
	assert_near(region->metrics.items->stddev, 20);

	assert_int_equal(region->shares.size, 0);
	assert_int_equal(region->balance.threads, 2);
	assert_int_equal(region->balance.most_work_ns, 600);
	assert_int_equal(region->balance.slowest_tid, PC_UNKNOWN);
	assert_int_equal(region->balance.slowest_rank, 3);
}

TEST(a_run_without_a_region_counts_as_zero)
{
	for (int i = 0; i < 4; i++) {
		struct pc_result *run = add_run(1000, faults(1, PC_EXACT, 0));
		const struct pc_path *outer = add_region(run, NULL, "outer", 500, 100);

		if (i == 1)
			add_region(run, outer, "rare", 400, 80);
		add_region(run, NULL, "last", 100, 1);
	}

	const struct pc_result *mean = pc_results_mean(runs);
	const struct pc_region *rare = &mean->regions.items[1];
	assert_int_equal(mean->regions.size, 3);
	assert_string_equal(rare->path->name, "rare");
	assert_int_equal(rare->calls.finished, 1);
	assert_near(rare->calls.longest_ns, 100);
	assert_near(rare->counts.items->value, 20);
	assert_near(rare->counts.items->details->stddev, 40);
	assert_int_equal(rare->counts.items->accuracy.status, PC_EXACT);
	assert_int_equal(mean->notes.size, 1);

	PC_APPEND(&arena, runs.items[0]->dropped, (struct pc_named_count){ "too_many", 1 });
	mean = pc_results_mean(runs);
	assert_int_equal(mean->regions.items[1].counts.items->accuracy.status, PC_PARTIAL);
	assert_int_equal(mean->dropped.items->count, 1);
}

TEST(a_mean_has_a_margin_only_if_each_estimate_has)
{
	add_run(1, faults(100, PC_ESTIMATED, 4));
	add_run(1, faults(100, PC_ESTIMATED, 8));
	add_run(1, faults(100, PC_EXACT, 0));
	assert_near(pc_real(pc_results_mean(runs)->counts.items->details->margin), 4);

	add_run(1, faults(100, PC_ESTIMATED, 0));
	assert_near(pc_real(pc_results_mean(runs)->counts.items->details->margin), 0);
}

TEST(what_one_run_did_not_count_has_no_mean)
{
	add_run(1, faults(0, PC_NOT_COUNTED, 0));
	add_run(1, faults(100, PC_EXACT, 0));

	const struct pc_count *count = pc_results_mean(runs)->counts.items;
	assert_int_equal(count->accuracy.status, PC_NOT_COUNTED);
	assert_int_equal(count->value.kind, PC_AMOUNT_NONE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(times_counts_and_metrics_of_regions_are_averaged, clear),
		cmocka_unit_test_teardown(a_run_without_a_region_counts_as_zero, clear),
		cmocka_unit_test_teardown(a_mean_has_a_margin_only_if_each_estimate_has, clear),
		cmocka_unit_test_teardown(what_one_run_did_not_count_has_no_mean, clear),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
