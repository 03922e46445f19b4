#include "daemon/counting/sample.h"
#include "tests/unit/testing.h"

static const struct sample zero;

TEST(an_idle_target_is_an_exact_zero)
{
	struct tally tally = { 0 };

	tally_add(&tally, &zero, &zero);
	assert_true(tally_is_exact(&tally));
	assert_true(tally_coverage(&tally) == 1);
	assert_int_equal(tally_value(&tally), 0);
}

TEST(exact_counts_keep_every_digit)
{
	struct tally tally = { 0 };

	tally_add(&tally, &zero, &(struct sample){ (UINT64_C(1) << 60) + 1, 5, 5 });
	assert_int_equal(tally_value(&tally), (UINT64_C(1) << 60) + 1);
}

TEST(only_the_interval_is_scaled)
{
	struct tally tally = { 0 };

	tally_add(&tally, &(struct sample){ 9000, 1000, 10 }, &(struct sample){ 9100, 1100, 35 });
	assert_int_equal(tally_value(&tally), 400);
	assert_true(tally_coverage(&tally) == 0.25);
}

TEST(each_place_is_scaled_by_its_own_times)
{
	struct tally tally = { 0 };

	tally_add(&tally, &zero, &(struct sample){ 1000, 100, 10 });
	tally_add(&tally, &zero, &(struct sample){ 1, 100, 100 });
	assert_int_equal(tally_value(&tally), 10001);
}

TEST(a_starved_place_gets_the_others_rate)
{
	struct tally tally = { 0 };

	tally_add(&tally, &zero, &(struct sample){ 500, 100, 100 });
	tally_add(&tally, &zero, &(struct sample){ 0, 100, 0 });
	assert_false(tally_is_exact(&tally));
	assert_int_equal(tally_value(&tally), 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_idle_target_is_an_exact_zero),
		cmocka_unit_test(exact_counts_keep_every_digit),
		cmocka_unit_test(only_the_interval_is_scaled),
		cmocka_unit_test(each_place_is_scaled_by_its_own_times),
		cmocka_unit_test(a_starved_place_gets_the_others_rate),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
