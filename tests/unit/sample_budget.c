#include "daemon/sampling/sample_budget.h"

#include "proto/error.h"
#include "tests/unit/testing.h"

#define START_NS (100 * PC_NS_PER_S)

enum {
	RATE = 1000,
};

TEST(the_rate_can_be_kept_up_on_each_cpu)
{
	struct sample_budget budget = { 0 };
	uint64_t user = 0, cpus[2] = { 0 };

	assert_int_equal(sample_budget_begin(&budget, RATE, &user, START_NS), 0);
	for (uint64_t ms = 0; ms < 10000; ms++)
		for (size_t ring = 0; ring < 2; ring++)
			assert_true(sample_budget_spend(&budget, &cpus[ring], 1,
			                                START_NS + ms * PC_NS_PER_MS));
}

TEST(a_new_profile_gets_no_new_credit)
{
	struct sample_budget budget = { 0 };
	uint64_t user = 0, cpus[2] = { 0 };

	assert_int_equal(sample_budget_begin(&budget, RATE, &user, START_NS), 0);
	assert_true(sample_budget_spend(&budget, &cpus[0], 600, START_NS));

	assert_int_equal(sample_budget_begin(&budget, RATE, &user, START_NS), 0);
	assert_true(sample_budget_spend(&budget, &cpus[1], 400, START_NS));
	assert_false(sample_budget_spend(&budget, &cpus[1], 1, START_NS));
	assert_false(sample_budget_spend(&budget, &cpus[1], 4000, START_NS));

	assert_int_equal(sample_budget_begin(&budget, RATE, &user, START_NS), -EDQUOT);
	assert_contains(pc_error_message(), "try again in 6 s");
	assert_int_equal(sample_budget_begin(&budget, RATE, &user, START_NS + 6 * PC_NS_PER_S), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_rate_can_be_kept_up_on_each_cpu),
		cmocka_unit_test(a_new_profile_gets_no_new_credit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
