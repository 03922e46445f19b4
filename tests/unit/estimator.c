/* The scheduler and the estimator together, on programs whose true counts are known. */
#include <math.h>

#include "daemon/counting/estimator.h"
#include "daemon/counting/schedule.h"
#include "tests/unit/alike_counters.h"
#include "tests/unit/testing.h"

enum {
	EVENTS = 12,
	COUNTERS = 5,
	STEP_NS = 50000,
};

/* Events in the step at this time. */
typedef uint64_t program(uint64_t now_ns, uint64_t period_ns);

static uint64_t square_wave(uint64_t now_ns, uint64_t period_ns)
{
	return now_ns / period_ns % 2 ? 10 : 1000;
}

static uint64_t random_bursts(uint64_t now_ns, uint64_t period_ns)
{
	unsigned seed = (unsigned)(now_ns / period_ns) * 2654435761U;

	return rand_r(&seed) % 8 ? 10 : 1000;
}

struct bench {
	struct schedule schedule;
	struct schedule_node root;
	struct schedule_item items[EVENTS];
	struct schedule_claim claims[EVENTS];
	struct counter_reading readings[EVENTS];
	struct estimator estimators[EVENTS];
	uint64_t now_ns, truth;
};

static const struct pmu_load any_load;

static void set_up(struct bench *bench, uint64_t seed)
{
	*bench = (struct bench){ .root.parent = -1 };
	bench->schedule = (struct schedule){ .capacity = COUNTERS,
		                             .fit = any_fit,
		                             .random = seed,
		                             .n_nodes = 1,
		                             .n_items = EVENTS,
		                             .n_claims = EVENTS,
		                             .nodes = &bench->root,
		                             .items = bench->items,
		                             .claims = bench->claims };
	for (size_t i = 0; i < EVENTS; i++) {
		bench->items[i] = (struct schedule_item){ .load = &any_load, .size = 1 };
		bench->claims[i].item = &bench->items[i];
	}
	schedule_start(&bench->schedule);
}

static void run_slice(struct bench *bench, program *work, uint64_t period_ns)
{
	uint64_t end_ns = bench->now_ns + schedule_slice_ns(&bench->schedule, 4e6, 1),
		 start_ns = bench->now_ns, events = 0;
	bool ran[EVENTS];

	for (size_t i = 0; i < EVENTS; i++)
		ran[i] = bench->items[i].runs;
	schedule_next(&bench->schedule, false);
	for (; bench->now_ns < end_ns; bench->now_ns += STEP_NS)
		events += work(bench->now_ns, period_ns);
	bench->truth += events;

	for (size_t i = 0; i < EVENTS; i++) {
		struct counter_reading *reading = &bench->readings[i];

		if (ran[i] && !bench->items[i].runs)
			estimator_end_slice(&bench->estimators[i], reading);
		reading->enabled_ns += bench->now_ns - start_ns;
		reading->running_ns += bench->items[i].runs ? bench->now_ns - start_ns : 0;
		reading->value += bench->items[i].runs ? events : 0;
	}
}

static struct accum read_since(struct bench *bench, size_t event, struct accum from)
{
	struct accum sum = { 0 };

	estimator_settle(&bench->estimators[event], &bench->readings[event]);
	accum_add(&sum, &from, &bench->estimators[event].total);
	return sum;
}

static const struct accum beginning;

struct score {
	double bias, mean_error, inside;
};

/* Forty runs of 5 s. With read_every, the counts are also read that many slices apart. */
static struct score score(program *work, uint64_t period_ms, unsigned read_every)
{
	const double n = 40 * EVENTS;
	struct score score = { 0 };
	struct bench bench;

	for (uint64_t seed = 0; seed < 40; seed++) {
		uint64_t latest[EVENTS] = { 0 };

		set_up(&bench, seed * 1000003);
		for (unsigned slice = 1; bench.now_ns < 5 * PC_NS_PER_S; slice++) {
			run_slice(&bench, work, period_ms * PC_NS_PER_MS);
			for (size_t i = 0; read_every && slice % read_every == 0 && i < EVENTS;
			     i++) {
				struct accum sum = read_since(&bench, i, beginning);

				assert_true(accum_value(&sum) >= latest[i]);
				latest[i] = accum_value(&sum);
			}
		}
		for (size_t i = 0; i < EVENTS; i++) {
			struct accum sum = read_since(&bench, i, beginning);
			double error = (double)accum_value(&sum) - (double)bench.truth;

			score.bias += error / (double)bench.truth / n;
			score.mean_error += fabs(error) / (double)bench.truth / n;
			score.inside += (fabs(error) <= accum_margin(&sum)) / n;
		}
	}
	print_message("%3ju ms: bias %.2f%%, error %.2f%%, inside %.0f%%\n", (uintmax_t)period_ms,
	              100 * score.bias, 100 * score.mean_error, 100 * score.inside);
	return score;
}

TEST(no_period_beats_against_the_rotation)
{
	static const uint64_t periods_ms[] = { 2, 3, 4, 5, 8, 10, 12, 24, 48, 100 };
	double inside = 0, runs = 0;

	for (size_t i = 0; i < PC_LENGTH(periods_ms); i++) {
		struct score result = score(square_wave, periods_ms[i], 0);

		assert_true(fabs(result.bias) < 0.005 && result.mean_error < 0.03 &&
		            result.inside > 0.85);
		inside += result.inside;
		runs++;
	}
	assert_true(inside / runs >= 0.95);
}

TEST(bursts_are_inside_the_interval_too)
{
	for (uint64_t length_ms = 1; length_ms < 100; length_ms *= 5) {
		struct score result = score(random_bursts, length_ms, 0);

		assert_true(fabs(result.bias) < 0.01 && result.inside > 0.9);
	}
}

TEST(constant_reading_never_goes_backwards_and_adds_no_bias)
{
	for (unsigned read_every = 1; read_every < 30; read_every *= 5) {
		struct score result = score(square_wave, 24, read_every);

		assert_true(fabs(result.bias) < 0.015 && result.inside > 0.9);
	}
}

TEST(too_few_slices_give_no_interval)
{
	struct bench bench;

	set_up(&bench, 1);
	for (int i = 0; i < 30; i++)
		run_slice(&bench, square_wave, PC_NS_PER_MS);

	struct accum sum = read_since(&bench, 0, beginning);
	assert_false(accum_is_exact(&sum));
	assert_true(accum_margin(&sum) < 0);
}

TEST(a_latecomer_is_estimated_from_its_own_interval)
{
	struct bench bench;

	set_up(&bench, 2);
	while (bench.now_ns < PC_NS_PER_S)
		run_slice(&bench, square_wave, UINT64_MAX);

	struct accum joined = read_since(&bench, 0, beginning);
	estimator_restart(&bench.estimators[0]);
	bench.truth = 0;
	for (int i = 0; i < 10; i++)
		run_slice(&bench, square_wave, PC_NS_PER_S);

	struct accum sum = read_since(&bench, 0, joined);
	assert_in_range(accum_value(&sum), bench.truth - 1, bench.truth + 1);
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
		cmocka_unit_test(bursts_are_inside_the_interval_too),
		cmocka_unit_test(constant_reading_never_goes_backwards_and_adds_no_bias),
		cmocka_unit_test(too_few_slices_give_no_interval),
		cmocka_unit_test(a_latecomer_is_estimated_from_its_own_interval),
		cmocka_unit_test(a_long_exact_stretch_does_not_set_the_rate_of_what_follows),
		cmocka_unit_test(a_context_with_no_turn_is_unestimated_and_an_idle_one_is_exact),
		cmocka_unit_test(a_total_goes_on_past_64_bits),
		cmocka_unit_test(a_pause_is_never_filled_in_and_the_waits_around_it_are),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
