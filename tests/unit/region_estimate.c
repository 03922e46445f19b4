/* The estimates of regions, on a simulated kernel that rotates counters at each tick. */
#include <math.h>

#include "daemon/random.h"
#include "libclient/regions/estimate.h"
#include "tests/unit/testing.h"

enum {
	TICK_NS = 4000000,
	STEP_NS = 10000,
};

struct program {
	int64_t call_ns, gap_ns; /* on average */
	unsigned ticks_on, ticks_off;
	double noise;     /* of the rate, from one call to the next */
	double phase_ns;  /* over which it swings slowly */
	int64_t exact_ns; /* at first, with twice the rate */
	int64_t total_ns;
};

struct outcome {
	double error, margin; /* as shares of the truth */
};

/* It also checks that no reading is less than the one before. */
static struct outcome simulate(struct program program, uint64_t random)
{
	struct pc_estimate estimate = { 0 };
	struct pc_counter_reading sum = { 0 };
	struct pc_value value = { 0 };
	int64_t now = 0, wall_ns = 0, truth = 0,
		shift = (int64_t)(random_next(&random) % 100000000);

	for (uint64_t calls = 0; now < program.total_ns; calls++) {
		struct pc_counter_reading call = { 0 };
		int64_t start = now, end = now + (int64_t)((double)program.call_ns *
		                                           (0.5 + random_fraction(&random)));
		double rate = 1 + program.noise * (2 * random_fraction(&random) - 1);

		for (; now < end; now += STEP_NS) {
			int64_t tick =
				(now + shift) / TICK_NS % (program.ticks_on + program.ticks_off);
			double swing = program.phase_ns
			                       ? 1 + 0.5 * sin((double)now / program.phase_ns)
			                       : 1;
			int64_t count = (int64_t)(STEP_NS * rate * swing *
			                          (now < program.exact_ns ? 2 : 1));
			bool is_on = now < program.exact_ns || tick < program.ticks_on;

			truth += count;
			call.value += is_on ? count : 0;
			call.lost_ns += is_on ? 0 : STEP_NS;
		}
		if (call.lost_ns && !sum.lost_ns)
			pc_estimate_begin(&estimate, &sum, wall_ns, calls);
		sum.value += call.value;
		sum.lost_ns += call.lost_ns;
		wall_ns += now - start;
		if (sum.lost_ns) {
			pc_estimate_add_call(&estimate, &call, now - start,
			                     &(struct pc_daemon_estimate){ 0 });
			pc_estimate_publish(&estimate, sum.value, calls + 1);
		}

		int64_t before = value.count;
		value = (struct pc_value){ 0 };
		pc_value_measure(&value, &sum, wall_ns, NULL);
		pc_estimate_apply(&estimate, &sum, calls + 1, &value);
		assert_true(value.count >= before);
		now += (int64_t)((double)program.gap_ns * 2 * random_fraction(&random));
	}
	assert_int_equal(value.status, PC_ESTIMATED);
	return (struct outcome){ fabs((double)value.count / (double)truth - 1),
		                 value.margin / (double)truth };
}

TEST(the_margin_of_short_calls_holds_the_truth_and_is_not_idle)
{
	uint64_t random = 1;
	unsigned runs = 300, inside = 0;
	double errors = 0, margins = 0;

	for (unsigned run = 0; run < runs; run++) {
		struct outcome outcome = simulate(
			(struct program){
				.call_ns = 100000 + (int64_t)(random_next(&random) % 900000),
				.gap_ns = (int64_t)(random_next(&random) % 1000000),
				.ticks_on = 1 + random_next(&random) % 4,
				.ticks_off = 1 + random_next(&random) % 4,
				.noise = random_fraction(&random),
				.phase_ns = run % 2 ? 0 : 2e7 + 2e8 * random_fraction(&random),
				.total_ns = 1500000000 },
			random_next(&random));

		assert_true(outcome.margin > 0);
		inside += outcome.error <= outcome.margin;
		errors += outcome.error;
		margins += outcome.margin;
	}
	print_message("inside %u, mean error %.4f, mean margin %.4f\n", inside, errors / runs,
	              margins / runs);
	assert_in_range(100 * inside / runs, 93, 100);
	assert_true(errors / runs < 0.015 && margins / runs < 0.06);
}

TEST(long_calls_and_few_slices_give_no_margin)
{
	struct program program = { 50000000, 0, 2, 2, .noise = 0.5, .total_ns = 3000000000 };
	struct outcome outcome = simulate(program, 1);

	assert_true(outcome.error < 0.02 && outcome.margin == 0);
	program.call_ns = 200000;
	program.total_ns = 200000000;
	assert_true(simulate(program, 1).margin == 0);
}

TEST(time_that_was_missed_is_filled_in_at_the_rate_of_its_own_stretch)
{
	struct outcome outcome = simulate(
		(struct program){ 200000, 0, 1, 3, .exact_ns = 1000000000, .total_ns = 2000000000 },
		1);

	assert_true(outcome.error < 0.005 && outcome.error <= outcome.margin);
}

/* Adds a call of 4 ms, and gives the value so far. */
static struct pc_value add(struct pc_estimate *estimate, struct pc_counter_reading *sum,
                           uint64_t *calls, struct pc_counter_reading call)
{
	struct pc_value value = { 0 };

	pc_counter_reading_add_difference(sum, &(struct pc_counter_reading){ 0 }, &call);
	pc_estimate_add_call(estimate, &call, TICK_NS, &(struct pc_daemon_estimate){ 0 });
	pc_estimate_publish(estimate, sum->value, ++*calls);
	pc_value_measure(&value, sum, (int64_t)*calls * TICK_NS, NULL);
	pc_estimate_apply(estimate, sum, *calls, &value);
	return value;
}

TEST(a_burst_in_the_first_moment_is_not_scaled_up_or_else_widens_the_margin)
{
	for (int64_t seen_ns = 2000; seen_ns <= 200000; seen_ns *= 100) {
		struct pc_estimate estimate = { 0 };
		struct pc_counter_reading sum = { 0 };
		uint64_t calls = 0;
		struct pc_value value =
			add(&estimate, &sum, &calls,
		            (struct pc_counter_reading){ 5000, 0, TICK_NS - seen_ns });

		assert_int_equal(value.status, seen_ns == 2000 ? PC_PARTIAL : PC_ESTIMATED);
		for (int i = 0; i < 200; i++)
			value = add(&estimate, &sum, &calls,
			            (struct pc_counter_reading){ i % 2 ? 0 : 100, 0,
			                                         i % 2 ? TICK_NS : 0 });
		assert_int_equal(value.status, PC_ESTIMATED);
		assert_true(fabs((double)value.count - 25000) <= value.margin);
		assert_true(seen_ns > 2000 || value.count < 32000);
	}
}

TEST(a_long_phase_has_the_daemons_estimate_and_margin)
{
	struct pc_counter_reading call = { 1000000, 0, 500000000 };
	struct pc_value value = { .status = PC_ESTIMATED };
	struct pc_estimate estimate;

	pc_estimate_begin(&estimate, &(struct pc_counter_reading){ 0 }, 0, 0);
	pc_estimate_add_call(&estimate, &call, 1000000000,
	                     &(struct pc_daemon_estimate){ 900000, 30000.0 * 30000, 200 });
	pc_estimate_publish(&estimate, call.value, 1);
	pc_estimate_apply(&estimate, &call, 1, &value);
	assert_int_equal(value.count, 1900000);
	assert_in_range((uint64_t)value.margin, 30000, 31000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_margin_of_short_calls_holds_the_truth_and_is_not_idle),
		cmocka_unit_test(long_calls_and_few_slices_give_no_margin),
		cmocka_unit_test(time_that_was_missed_is_filled_in_at_the_rate_of_its_own_stretch),
		cmocka_unit_test(
			a_burst_in_the_first_moment_is_not_scaled_up_or_else_widens_the_margin),
		cmocka_unit_test(a_long_phase_has_the_daemons_estimate_and_margin),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
