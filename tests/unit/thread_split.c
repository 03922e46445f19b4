/* The thread table and the split, on made-up records and counts of one event in one context. */
#include "daemon/sessions/thread_split.h"

#include "tests/unit/testing.h"

enum {
	MAIN = 100,
	START_NS = 1000,
	END_NS = 9000,
};

static struct thread_table *table;
static struct thread_mark *from;
static struct obstack arena;

static void apply(enum thread_record_kind kind, pid_t tid)
{
	thread_table_apply(table, &(struct thread_record){ .kind = kind,
	                                                   .time_ns = START_NS + 500,
	                                                   .pid = MAIN,
	                                                   .tid = tid,
	                                                   .creator = MAIN });
}

static void report(pid_t tid, uint64_t value)
{
	thread_table_apply(table, &(struct thread_record){ .kind = THREAD_REPORTED,
	                                                   .tid = tid,
	                                                   .reading = { value, 200, 100 } });
}

static void live_and_report(pid_t tid, uint64_t value)
{
	apply(THREAD_BORN, tid);
	apply(THREAD_EXITED, tid);
	report(tid, value);
	report(tid, 0);
}

/* The newest thread's own counters were opened at that time, and have counted this. */
static void copy(uint64_t since_ns, struct counter_reading reading)
{
	table->threads[table->count - 1]->copied_ns = since_ns;
	table->threads[table->count - 1]->copied->reading = reading;
}

static int begin(void **state)
{
	(void)state;
	arena_open(&arena);
	table = thread_table_new(1, 1);
	table->reported_events = 1;
	table->n_reports = 2;
	thread_table_add(table, 0, MAIN, MAIN);
	from = thread_table_mark(table);
	from->time_ns = START_NS;
	return 0;
}

static int end(void **state)
{
	(void)state;
	free(from);
	thread_table_free(table);
	arena_close(&arena);
	return 0;
}

/* Takes the mark. */
static const struct thread_share *split_at(struct thread_mark *mark, struct accum total,
                                           bool is_still)
{
	PC_AUTO(counters_free) struct counters *counters = counters_alloc_closed(1, 1);
	PC_AUTO(free) struct snapshot *before = calloc(1, counters_snapshot_size(counters));
	PC_AUTO(free) struct snapshot *after = calloc(1, counters_snapshot_size(counters));
	PC_AUTO(free) struct thread_mark *to = mark;

	after->accums[0] = total;
	to->time_ns = END_NS;
	to->lag_ns = !is_still;
	return thread_split(&arena, table,
	                    &(struct interval){ counters, before, after, 0, 1, NULL, NULL }, from,
	                    to);
}

static const struct thread_share *split(struct accum total, bool is_still)
{
	return split_at(thread_table_mark(table), total, is_still);
}

static struct accum exactly(uint64_t value, uint64_t ns)
{
	return (struct accum){ .reading = { value, ns, ns } };
}

static uint64_t value_in(const struct thread_share *share)
{
	return (uint64_t)accum_value(&share->parts->accum);
}

static void assert_whole(const struct thread_share *share, uint64_t value)
{
	assert_true(share->parts->is_counted);
	assert_null(share->parts->reason);
	assert_int_equal(value_in(share), value);
}

TEST(a_report_goes_to_the_latest_thread_with_its_id)
{
	live_and_report(101, 10);
	live_and_report(101, 20);

	const struct thread_share *shares = split(exactly(35, 500), true);
	assert_whole(&shares[0], 5);
	assert_whole(&shares[1], 10);
	assert_whole(&shares[2], 20);
	assert_false(shares[3].is_in_interval);
}

TEST(a_thread_that_lacks_a_report_is_not_taken_for_reported)
{
	apply(THREAD_BORN, 101);
	apply(THREAD_EXITED, 101);
	report(101, 10);

	const struct thread_share *shares = split(exactly(35, 500), true);
	assert_false(shares[0].parts->is_counted);
	assert_false(shares[1].parts->is_counted);
	assert_int_equal(value_in(&shares[2]), 35);
}

TEST(after_lost_records_no_thread_is_given_the_rest)
{
	live_and_report(101, 10);
	thread_table_doubt_all(table);

	const struct thread_share *shares = split(exactly(35, 500), true);
	assert_false(shares[0].parts->is_counted);
	assert_whole(&shares[1], 10);
	assert_int_equal(value_in(&shares[2]), 25);
}

TEST(a_kernel_that_sends_no_reports_gives_no_thread_a_whole_part)
{
	copy(START_NS - 1, (struct counter_reading){ 5, 100, 100 });
	for (pid_t tid = 101; tid <= 102; tid++) {
		apply(THREAD_BORN, tid);
		copy(START_NS + 100, (struct counter_reading){ 10, 100, 100 });
		apply(THREAD_EXITED, tid);
	}

	const struct thread_share *shares = split(exactly(35, 500), true);
	assert_whole(&shares[0], 5);
	assert_contains(shares[1].parts->reason, "before pcd found it");
	assert_contains(shares[2].parts->reason, "before pcd found it");
	assert_int_equal(value_in(&shares[3]), 10);
}

TEST(a_birth_that_may_have_begun_during_the_attach_leaves_no_thread_the_rest)
{
	table->threads[0]->may_fork_until_ns = START_NS + 500;
	live_and_report(101, 10);
	assert_whole(&split(exactly(35, 500), true)[0], 25);

	table->threads[0]->may_fork_until_ns++;
	live_and_report(102, 5);

	const struct thread_share *shares = split(exactly(35, 500), true);
	assert_false(shares[0].parts->is_counted);
	assert_int_equal(value_in(&shares[3]), 20);
}

TEST(what_no_known_thread_can_have_counted_is_kept_in_the_rest)
{
	const struct accum total = exactly(5003, 9 * PC_NS_PER_MS);

	copy(START_NS - 1, (struct counter_reading){ 1, 100, 100 });
	apply(THREAD_BORN, 101);
	copy(START_NS - 1, (struct counter_reading){ 2, 100, 100 });
	assert_int_equal(value_in(&split(total, true)[2]), 5000);
	assert_false(split(exactly(4, 300), true)[2].is_in_interval);

	/* The interval before has that, since the threads' own counters were read so much later. */
	from->lag_ns = 9 * PC_NS_PER_MS;
	assert_false(split(total, true)[2].is_in_interval);
}

TEST(one_late_thread_gets_its_first_moment_only_if_nothing_ran_during_the_read)
{
	copy(START_NS - 1, (struct counter_reading){ 5, 100, 100 });
	apply(THREAD_BORN, 101);
	copy(START_NS + 600, (struct counter_reading){ 27, 300, 300 });

	assert_whole(&split(exactly(35, 500), true)[1], 30);

	const struct thread_share *shares = split(exactly(35, 500), false);
	assert_whole(&shares[0], 5);
	assert_contains(shares[1].parts->reason, "before pcd found it");
	assert_int_equal(value_in(&shares[1]), 27);
	assert_int_equal(value_in(&shares[2]), 3);
}

TEST(counters_that_were_opened_after_an_exit_are_not_believed)
{
	copy(START_NS - 1, (struct counter_reading){ 5, 100, 100 });
	apply(THREAD_BORN, 101);
	copy(START_NS + 600, (struct counter_reading){ 9999, 300, 300 });
	apply(THREAD_EXITED, 101);

	assert_whole(&split(exactly(35, 500), true)[1], 30);
}

/* The threads' own rates are 1 and 3, and one more never had a counter. */
TEST(estimates_follow_each_threads_rate_and_add_up_to_the_total)
{
	const struct accum total = { .reading = { 2010, 2100, 1000 },
		                     .filled_in = 2211,
		                     .explained_ns = 1100 };

	copy(START_NS - 1, (struct counter_reading){ 250, 1000, 250 });
	apply(THREAD_BORN, 101);
	copy(START_NS + 600, (struct counter_reading){ 1500, 1000, 500 });
	apply(THREAD_BORN, 102);
	copy(START_NS + 600, (struct counter_reading){ 0, 90, 0 });

	const struct thread_share *shares = split(total, true);
	assert_in_range(value_in(&shares[0]), 1000, 1010);
	assert_in_range(value_in(&shares[1]), 3000, 3030);
	assert_true(accum_coverage(&shares[2].parts->accum) == 0);
	assert_in_range(value_in(&shares[3]), 200, 205);
	assert_int_equal(value_in(&shares[0]) + value_in(&shares[1]) + value_in(&shares[3]), 4221);
}

TEST(a_thread_that_is_alone_has_the_total_with_its_variance)
{
	const struct accum total = {
		.reading = { 100, 200, 100 }, .filled_in = 103, .explained_ns = 100, .variance = 9
	};
	const struct thread_share *shares = split(total, false);

	assert_whole(&shares[0], 203);
	assert_true(shares[0].parts->accum.variance == 9);
}

TEST(a_thread_that_the_table_gains_after_the_mark_is_left_out)
{
	live_and_report(101, 10);
	struct thread_mark *mark = thread_table_mark(table);
	apply(THREAD_BORN, 102);

	const struct thread_share *shares = split_at(mark, exactly(35, 500), true);
	assert_whole(&shares[0], 25);
	assert_whole(&shares[1], 10);
	assert_null(shares[2].thread);
	assert_false(shares[2].is_in_interval);
}

int main(void)
{
#define CASE(test) cmocka_unit_test_setup_teardown(test, begin, end)
	const struct CMUnitTest tests[] = {
		CASE(a_report_goes_to_the_latest_thread_with_its_id),
		CASE(a_thread_that_lacks_a_report_is_not_taken_for_reported),
		CASE(after_lost_records_no_thread_is_given_the_rest),
		CASE(a_kernel_that_sends_no_reports_gives_no_thread_a_whole_part),
		CASE(a_birth_that_may_have_begun_during_the_attach_leaves_no_thread_the_rest),
		CASE(what_no_known_thread_can_have_counted_is_kept_in_the_rest),
		CASE(one_late_thread_gets_its_first_moment_only_if_nothing_ran_during_the_read),
		CASE(counters_that_were_opened_after_an_exit_are_not_believed),
		CASE(estimates_follow_each_threads_rate_and_add_up_to_the_total),
		CASE(a_thread_that_is_alone_has_the_total_with_its_variance),
		CASE(a_thread_that_the_table_gains_after_the_mark_is_left_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
