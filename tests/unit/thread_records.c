/* Taking records from a ring that the test writes in the kernel's place. */
#include "daemon/counting/thread_records.c" /* NOLINT(bugprone-suspicious-include): for its rings */

#include "tests/unit/testing.h"

enum {
	RECORD_SIZE = 64,
	RING_RECORDS = 512,
};

static struct {
	struct perf_event_mmap_page page;
	uint64_t data[RING_RECORDS][RECORD_SIZE / 8];
} buffer;

static struct thread_records *records;
static size_t n_taken, n_written_meanwhile;

static void write_records(uint32_t type, size_t count)
{
	struct perf_event_header header = { .type = type, .size = RECORD_SIZE };

	for (; count--; buffer.page.data_head += RECORD_SIZE)
		memcpy(buffer.data[buffer.page.data_head / RECORD_SIZE % RING_RECORDS], &header,
		       sizeof(header));
}

static void on_record(void *data, const struct thread_record *record)
{
	(void)data, (void)record;
	if (!n_taken++)
		write_records(PERF_RECORD_FORK, n_written_meanwhile);
}

static bool take(uint64_t deadline_ns)
{
	return thread_records_take(records, deadline_ns, on_record, NULL);
}

static int begin(void **state)
{
	(void)state;
	buffer.page = (struct perf_event_mmap_page){ .data_offset = sizeof(buffer.page),
		                                     .data_size = sizeof(buffer.data) };
	n_taken = n_written_meanwhile = 0;
	records = thread_records_new(1, 0, NULL, NULL);
	records->sources->ring.page = &buffer.page;
	return 0;
}

static int end(void **state)
{
	(void)state;
	records->sources->ring.page = NULL;
	thread_records_free(records);
	return 0;
}

TEST(a_ring_that_is_emptied_in_time_loses_nothing)
{
	for (size_t round = 1; round <= 10; round++) {
		write_records(PERF_RECORD_FORK, RING_RECORDS / 2);
		assert_true(take(UINT64_MAX));
		assert_int_equal(n_taken, round * RING_RECORDS / 2);
	}
	assert_false(thread_records_may_be_lost(records));
}

/* By the end of the take it has room again, and the kernel has had no record to report with. */
TEST(a_ring_that_fills_up_during_a_take_may_have_lost_some)
{
	write_records(PERF_RECORD_FORK, RING_RECORDS / 2);
	n_written_meanwhile = RING_RECORDS / 2;
	assert_true(take(UINT64_MAX));
	assert_true(thread_records_may_be_lost(records));
}

TEST(the_kernels_report_of_a_loss_is_believed)
{
	write_records(PERF_RECORD_LOST, 1);
	assert_true(take(UINT64_MAX));
	assert_int_equal(n_taken, 0);
	assert_true(thread_records_may_be_lost(records));
}

TEST(a_take_that_runs_out_of_time_leaves_the_rest_for_the_next)
{
	write_records(PERF_RECORD_FORK, 10);
	assert_false(take(0));
	assert_int_equal(n_taken, 1);
	assert_true(take(UINT64_MAX));
	assert_int_equal(n_taken, 10);
}

int main(void)
{
#define CASE(test) cmocka_unit_test_setup_teardown(test, begin, end)
	const struct CMUnitTest tests[] = {
		CASE(a_ring_that_is_emptied_in_time_loses_nothing),
		CASE(a_ring_that_fills_up_during_a_take_may_have_lost_some),
		CASE(the_kernels_report_of_a_loss_is_believed),
		CASE(a_take_that_runs_out_of_time_leaves_the_rest_for_the_next),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
