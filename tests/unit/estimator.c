/* The scheduler and the estimator together, on programs whose true counts are known. */
#include "tests/unit/simulated_rotation.h"
#include "tests/unit/testing.h"

enum {
	RUNS = 24,
};

static const double ms = 1e6;

static const struct machine by_time = { .events = 12, .counters = 5, .owners = 1, .slice_ns = 2e6 };
static const struct machine with_reference = {
	.events = 12, .counters = 5, .owners = 1, .slice_ns = 2e6, .has_reference = true
};
static const struct accum beginning;

/* Draws a program whose phases last about so long, or with 0, from 3 to 100 ms. */
typedef struct program pattern(uint64_t *random, double ns);

static double log_uniform(uint64_t *random, double low, double high)
{
	return low * pow(high / low, random_fraction(random));
}

/* Every event, and the reference too, all but stops in every other phase. */
static struct program square_wave(uint64_t *random, double ns)
{
	struct program program = { .n_phases = 2 };

	ns = ns ? ns : log_uniform(random, 3 * ms, 100 * ms);
	for (size_t i = 0; i < program.n_phases; i++) {
		program.phases[i] =
			(struct phase){ .fixed_ns = ns, .reference_rate = i ? 0.01 : 1 };
		for (size_t event = 0; event < EVENTS_MAX; event++)
			program.phases[i].rates[event] = program.phases[i].reference_rate;
	}
	return program;
}

/* Each phase has its own pace of the reference, and its own rates of the events to that. */
static struct program periodic(uint64_t *random, double ns)
{
	struct program program = { .n_phases = 2 + random_next(random) % (PHASES_MAX - 1) };

	ns = ns ? ns : log_uniform(random, 3 * ms, 100 * ms);
	for (struct phase *phase = program.phases; phase < program.phases + program.n_phases;
	     phase++) {
		phase->fixed_ns = ns * (0.75 + 0.5 * random_fraction(random));
		phase->reference_rate = log_uniform(random, 0.25, 1);
		for (size_t event = 0; event < EVENTS_MAX; event++)
			phase->rates[event] = phase->reference_rate * log_uniform(random, 0.1, 1);
	}
	return program;
}

static struct program irregular(uint64_t *random, double ns)
{
	struct program program = periodic(random, ns);

	for (size_t i = 0; i < program.n_phases; i++) {
		program.phases[i].random_ns = program.phases[i].fixed_ns;
		program.phases[i].fixed_ns = 0;
	}
	return program;
}

static struct program bursty(uint64_t *random, double ns)
{
	struct program program =
		square_wave(random, ns ? ns : log_uniform(random, 2 * ms, 20 * ms));

	program.phases[1].random_ns = 9 * program.phases[1].fixed_ns;
	program.phases[1].fixed_ns = 0;
	return program;
}

/* A thread's time stands still while it sleeps, so its slices are of very unequal length. */
static struct program sleepy(uint64_t *random, double ns)
{
	struct program program =
		irregular(random, ns ? ns : log_uniform(random, 0.3 * ms, 10 * ms));

	program.n_phases = 3;
	program.phases[2] =
		(struct phase){ .random_ns = 4 * program.phases[0].random_ns, .sleeps = true };
	return program;
}

/* Its reference is steady but for a trace of the phases, and for stalls that no event follows. */
static struct program misleading(uint64_t *random, double ns)
{
	struct program program = square_wave(random, ns);

	program.phases[1].reference_rate = 0.999;
	program.phases[2] = program.phases[1];
	program.phases[2].fixed_ns = 0.1 * ms;
	program.phases[2].reference_rate = 0;
	program.n_phases = 3;
	return program;
}

struct trial {
	struct machine machine;
	pattern *draw;
	double phase_ns;
	unsigned read_every; /* slices; 0 for no read before the end */
};

/* As shares of the truth, but for the last, which is a share of the estimates. */
struct score {
	double bias, mean_error, margin, inside;
};

static void run_for_5_s(struct rotation *rotation, unsigned read_every)
{
	uint64_t latest[EVENTS_MAX] = { 0 };

	for (unsigned slice = 1; rotation->now_ns < 5 * PC_NS_PER_S; slice++) {
		rotation_run_slice(rotation);
		for (size_t i = 0;
		     read_every && slice % read_every == 0 && i < rotation->machine.events; i++) {
			struct accum sum = rotation_read(rotation, i, beginning);

			assert_true(accum_value(&sum) >= latest[i]);
			latest[i] = accum_value(&sum);
		}
	}
}

static struct score score(struct trial trial)
{
	const double n = RUNS * trial.machine.events;
	struct score score = { 0 };
	struct rotation rotation;
	uint64_t random = 1;

	for (int run = 0; run < RUNS; run++) {
		struct program program = trial.draw(&random, trial.phase_ns);

		rotation_start(&rotation, trial.machine, program, random_next(&random));
		run_for_5_s(&rotation, trial.read_every);
		for (size_t i = 0; i < trial.machine.events; i++) {
			struct accum sum = rotation_read(&rotation, i, beginning);
			double truth = (double)rotation.truths[i];
			double error = (double)accum_value(&sum) - truth;

			score.bias += error / truth / n;
			score.mean_error += fabs(error) / truth / n;
			score.margin += accum_margin(&sum) / truth / n;
			score.inside += (fabs(error) <= accum_margin(&sum)) / n;
		}
	}
	print_message("bias %.2f%%, error %.2f%%, margin %.2f%%, inside %.0f%%\n", 100 * score.bias,
	              100 * score.mean_error, 100 * score.margin, 100 * score.inside);
	return score;
}

/* For normal errors, a margin that is just right is 2.5 times their mean. */
static void assert_calibrated(struct score result)
{
	assert_true(fabs(result.bias) < result.mean_error / 3);
	assert_true(result.inside >= 0.92);
	assert_true(result.margin < 5 * result.mean_error);
}

/*
 * A round takes 4.8 ms on average, and the order of the groups repeats after 24 ms. Intervals are
 * at their least reliable where a round and the period are equal.
 */
TEST(no_period_beats_against_the_rotation)
{
	static const double phases_ms[] = { 1, 2, 2.4, 3, 4, 4.8, 6, 7.2, 12, 24 };

	for (size_t i = 0; i < PC_LENGTH(phases_ms); i++) {
		struct score result =
			score((struct trial){ by_time, square_wave, phases_ms[i] * ms, 0 });

		assert_true(fabs(result.bias) < 0.001 && result.mean_error < 0.025);
		assert_true(result.inside > 0.75);
	}
}

TEST(by_time_alone_errors_are_small_and_intervals_fit_them)
{
	static const struct {
		pattern *draw;
		double limit;
	} cases[] = { { square_wave, 0.008 },
		      { periodic, 0.005 },
		      { irregular, 0.004 },
		      { bursty, 0.03 },
		      { sleepy, 0.008 } };

	for (size_t i = 0; i < PC_LENGTH(cases); i++) {
		struct score result = score((struct trial){ by_time, cases[i].draw, 0, 0 });

		assert_true(result.mean_error < cases[i].limit);
		assert_calibrated(result);
	}
}

TEST(intervals_fit_the_uneven_turns_of_several_users)
{
	const struct machine shared = { .events = 6, .counters = 1, .owners = 2, .slice_ns = 2e6 };

	assert_calibrated(score((struct trial){ shared, irregular, 0, 0 }));
}

TEST(a_reference_removes_what_it_explains_of_the_error)
{
	struct score without = score((struct trial){ by_time, irregular, 0, 0 });
	struct score with = score((struct trial){ with_reference, irregular, 0, 0 });

	assert_true(with.mean_error < 0.75 * without.mean_error);
	assert_calibrated(with);
	assert_true(score((struct trial){ with_reference, bursty, 0, 0 }).mean_error < 0.002);
}

TEST(a_reference_that_misleads_does_no_harm)
{
	struct score without = score((struct trial){ by_time, misleading, 0, 0 });
	struct score with = score((struct trial){ with_reference, misleading, 0, 0 });

	assert_true(with.mean_error < 1.1 * without.mean_error);
	assert_calibrated(with);
}

TEST(constant_reading_never_goes_backwards_and_adds_little_bias)
{
	for (unsigned read_every = 1; read_every < 30; read_every *= 5) {
		struct score result =
			score((struct trial){ by_time, square_wave, 24 * ms, read_every });

		assert_true(fabs(result.bias) < 0.005 && result.inside > 0.92);
		result = score((struct trial){ with_reference, irregular, 0, read_every });
		assert_true(fabs(result.bias) < 0.005 && result.inside > 0.92);
	}
}

TEST(a_correction_that_would_go_backwards_is_taken_off_later)
{
	struct regression regression = { .products = 2e30, .squares = 1e30 };

	/* The reference stood still for as long as it had taken to count 100. */
	regression_add(&regression, (struct reference_count){ 100, 10 }, true);
	regression_add(&regression, (struct reference_count){ 0, 10 }, false);
	assert_true(regression_end_block(&regression, 150, 0).filled_in == 0);
	assert_true(regression_end_block(&regression, 80, 0).filled_in == 30);
	assert_true(regression_end_block(&regression, 80, 0).filled_in == 80);
}

TEST(a_burst_that_only_the_reference_saw_widens_the_margin)
{
	struct regression regression = { .products = 100, .squares = 100 };

	regression_add(&regression, (struct reference_count){ 100, 10 }, true);
	regression_add(&regression, (struct reference_count){ 1e6, 10 }, false);

	struct correction fill = regression_end_block(&regression, 100, 0);
	assert_in_range(fill.filled_in, 100, 101);
	assert_in_range(sqrt(fill.variance), 990000, 1000000);
}

TEST(doubts_that_point_one_way_add_up_in_the_margin)
{
	struct regression regression = { .products = 100, .squares = 100 };
	double variance = 0;

	for (int block = 0; block < 10; block++) {
		regression_add(&regression, (struct reference_count){ 100, 10 }, true);
		regression_add(&regression, (struct reference_count){ 1e6, 10 }, false);
		variance += regression_end_block(&regression, 100, 0).variance;
	}
	assert_in_range(sqrt(variance), 9000000, 10000000);
}

TEST(an_event_that_has_ceased_gains_nothing_from_the_reference)
{
	static struct rotation rotation;
	struct program program = {
		2, { { 2 * ms, 8 * ms, { 1 }, 3, false }, { 2 * ms, 8 * ms, { 0.01 }, 0.5, false } }
	};

	for (uint64_t seed = 1; seed <= 10; seed++) {
		rotation_start(&rotation, with_reference, program, seed);
		for (int slice = 0; slice < 2000; slice++)
			rotation_run_slice(&rotation);
		rotation.program.phases[0].rates[0] = rotation.program.phases[1].rates[0] = 0;
		for (int read = 0; read < 8; read++) {
			struct accum before = rotation.estimators[0].total;

			for (int slice = 0; slice < 100; slice++)
				rotation_run_slice(&rotation);
			struct accum since = rotation_read(&rotation, 0, before);
			assert_true(read < 2 || accum_value(&since) == 0);
		}
	}
}

TEST(too_few_slices_give_no_interval)
{
	struct rotation rotation;
	uint64_t random = 1;

	rotation_start(&rotation, by_time, square_wave(&random, ms), 1);
	for (int i = 0; i < 30; i++)
		rotation_run_slice(&rotation);

	struct accum sum = rotation_read(&rotation, 0, beginning);
	assert_false(accum_is_exact(&sum));
	assert_true(accum_margin(&sum) < 0);
}

TEST(a_latecomer_is_estimated_from_its_own_interval)
{
	struct rotation rotation;
	uint64_t random = 1;

	rotation_start(&rotation, with_reference, square_wave(&random, 1000 * ms), 2);
	while (rotation.now_ns < PC_NS_PER_S)
		rotation_run_slice(&rotation);

	struct accum joined = rotation_read(&rotation, 0, beginning);
	estimator_restart(&rotation.estimators[0]);
	rotation.truths[0] = 0;
	for (int i = 0; i < 10; i++)
		rotation_run_slice(&rotation);

	/* Each slice's count is rounded down. */
	struct accum sum = rotation_read(&rotation, 0, joined);
	assert_in_range(accum_value(&sum), rotation.truths[0] - 10, rotation.truths[0] + 10);
}

TEST(a_long_exact_stretch_does_not_set_the_rate_of_what_follows)
{
	struct estimator estimator = { 0 };
	struct counter_reading now = { UINT64_C(1) << 60, 1000000, 1000000 };
	struct accum sum = { 0 };

	estimator_change_pace(&estimator, &now, true);
	accum_add(&sum, &beginning, &estimator.total);
	assert_int_equal(accum_value(&sum), UINT64_C(1) << 60);

	for (int i = 0; i < 32; i++) {
		now = (struct counter_reading){ now.value + 1, now.enabled_ns + 100,
			                        now.running_ns + 25 };
		estimator_end_slice(&estimator, &now);
	}
	sum = beginning;
	accum_add(&sum, &beginning, &estimator.total);
	assert_int_equal(accum_value(&sum), (UINT64_C(1) << 60) + 4 * 32);
}

TEST(a_context_with_no_turn_is_unestimated_and_an_idle_one_is_exact)
{
	struct estimator starved = { 0 };
	struct accum sum = { 0 };

	assert_true(accum_is_exact(&sum) && accum_coverage(&sum) == 1);
	estimator_settle(&starved, &(struct counter_reading){ 0, 100, 0 });
	accum_add(&sum, &beginning, &starved.total);
	assert_true(accum_has_unestimated_time(&sum) && accum_coverage(&sum) == 0);
}

/* Energy is in units of 2^-32 J, and the kernel's count wraps too. */
TEST(a_total_goes_on_past_64_bits)
{
	const uint64_t step = UINT64_C(3) << 61;
	struct estimator estimator = { 0 };
	struct accum middle = { 0 }, sum = { 0 }, since = { 0 };

	for (uint64_t day = 1; day <= 10; day++) {
		estimator_settle(&estimator, &(struct counter_reading){ day * step, day, day });
		if (day == 4)
			middle = estimator.total;
	}
	accum_add(&sum, &beginning, &estimator.total);
	accum_add(&sum, &beginning, &estimator.total);
	accum_add(&since, &middle, &estimator.total);
	assert_true(accum_value(&sum) == (__uint128_t)20 * step);
	assert_true(accum_value(&since) == (__uint128_t)6 * step);
}

TEST(a_pause_is_never_filled_in_and_the_waits_around_it_are)
{
	struct estimator estimator = { 0 };
	struct accum resumed, whole = { 0 }, since = { 0 };

	/* One event a nanosecond, and a counter for half of the time outside the pause. */
	estimator_set_paused(&estimator, &(struct counter_reading){ 500, 1000, 500 }, true);
	estimator_settle(&estimator, &(struct counter_reading){ 500, 5000, 500 });
	estimator_restart(&estimator);
	estimator_set_paused(&estimator, &(struct counter_reading){ 500, 9000, 500 }, false);
	resumed = estimator.total;
	estimator_settle(&estimator, &(struct counter_reading){ 1000, 10000, 1000 });

	accum_add(&whole, &beginning, &estimator.total);
	assert_int_equal(accum_value(&whole), 2000);
	assert_int_equal(whole.paused_ns, 8000);
	assert_false(accum_has_unestimated_time(&whole));

	accum_add(&since, &resumed, &estimator.total);
	assert_int_equal(accum_value(&since), 1000);
	assert_int_equal(since.paused_ns, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_period_beats_against_the_rotation),
		cmocka_unit_test(by_time_alone_errors_are_small_and_intervals_fit_them),
		cmocka_unit_test(intervals_fit_the_uneven_turns_of_several_users),
		cmocka_unit_test(a_reference_removes_what_it_explains_of_the_error),
		cmocka_unit_test(a_reference_that_misleads_does_no_harm),
		cmocka_unit_test(constant_reading_never_goes_backwards_and_adds_little_bias),
		cmocka_unit_test(a_correction_that_would_go_backwards_is_taken_off_later),
		cmocka_unit_test(a_burst_that_only_the_reference_saw_widens_the_margin),
		cmocka_unit_test(doubts_that_point_one_way_add_up_in_the_margin),
		cmocka_unit_test(an_event_that_has_ceased_gains_nothing_from_the_reference),
		cmocka_unit_test(too_few_slices_give_no_interval),
		cmocka_unit_test(a_latecomer_is_estimated_from_its_own_interval),
		cmocka_unit_test(a_long_exact_stretch_does_not_set_the_rate_of_what_follows),
		cmocka_unit_test(a_context_with_no_turn_is_unestimated_and_an_idle_one_is_exact),
		cmocka_unit_test(a_total_goes_on_past_64_bits),
		cmocka_unit_test(a_pause_is_never_filled_in_and_the_waits_around_it_are),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
