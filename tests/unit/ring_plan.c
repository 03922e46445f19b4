#include "daemon/sampling/ring_plan.h"

#include "tests/unit/testing.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define SHARE (682 * MIB)

/* With what the default quota leaves to a user's first profile. */
static struct ring_plan plan_for(size_t n_expected, size_t n_other, uint32_t stack_size)
{
	return ring_plan_make((struct ring_needs){ 1000, true, stack_size, n_expected, n_other,
	                                           256 * MIB, SHARE });
}

static size_t data_of(size_t size)
{
	return size - (size_t)getpagesize();
}

TEST(call_chains_take_nothing_extra)
{
	struct ring_plan plan = ring_plan_make((struct ring_needs){
		.rate = 1000, .n_expected = 8, .spare = SHARE, .share = SHARE });

	assert_int_equal(plan.stack_size, 0);
	assert_int_equal(data_of(plan.expected_size), 128 * KIB);
	assert_int_equal(plan.extra, 0);
}

TEST(on_larger_nodes_the_rings_shrink_and_then_the_copies)
{
	static const size_t cases[][3] = {
		{ 2, 4 * MIB, 32 * KIB },     { 64, 4 * MIB, 32 * KIB },
		{ 256, MIB, 32 * KIB },       { 512, 512 * KIB, 16 * KIB },
		{ 1024, 256 * KIB, 8 * KIB }, { 8192, 128 * KIB, 8 * KIB },
	};

	for (size_t i = 0; i < PC_LENGTH(cases); i++) {
		struct ring_plan plan = plan_for(cases[i][0], 0, 0);

		assert_int_equal(data_of(plan.expected_size), cases[i][1]);
		assert_int_equal(plan.stack_size, cases[i][2]);
		assert_in_range(plan.extra, 0, 256 * MIB);
	}
}

TEST(a_size_that_was_asked_for_stays_and_fits_any_ring)
{
	struct ring_plan plan = plan_for(8192, 0, 61440);

	assert_int_equal(plan.stack_size, 61440);
	assert_true(plan.sample_size < data_of(plan.expected_size));
}

TEST(a_bound_rank_has_one_large_ring)
{
	struct ring_plan plan = plan_for(1, 63, 0);

	assert_int_equal(plan.stack_size, 32 * KIB);
	assert_int_equal(data_of(plan.other_size), 128 * KIB);
	assert_int_equal(plan.extra, 4 * MIB - 128 * KIB);
}

TEST(many_ranks_stay_within_their_share_or_take_nothing_extra)
{
	for (size_t n_cpus = 8; n_cpus <= 256; n_cpus += 8) {
		for (size_t n_expected = 1; n_expected <= n_cpus; n_expected *= 2) {
			size_t n_other = n_cpus - n_expected;
			struct ring_plan plan = ring_plan_make((struct ring_needs){
				1000, true, 0, n_expected, n_other, 256 * MIB, SHARE / 64 });

			assert_true(!plan.extra || 64 * (n_expected * plan.expected_size +
			                                 n_other * plan.other_size) <=
			                                   SHARE);
			if (n_cpus <= 64 && n_expected == 1)
				assert_int_equal(plan.stack_size, 32 * KIB);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(call_chains_take_nothing_extra),
		cmocka_unit_test(on_larger_nodes_the_rings_shrink_and_then_the_copies),
		cmocka_unit_test(a_size_that_was_asked_for_stays_and_fits_any_ring),
		cmocka_unit_test(a_bound_rank_has_one_large_ring),
		cmocka_unit_test(many_ranks_stay_within_their_share_or_take_nothing_extra),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
