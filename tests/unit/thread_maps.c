/* A process's code, and what a profile does with records that do not fit. */
#include "daemon/sampling/records.h"
#include "tests/unit/testing.h"

enum {
	USER = 61001,
	PID = 100,
	PAGE = 4096,
};

static struct stack_table stack_table;
static struct thread_maps maps;
static struct sampled_process *process;

static int set_up(void **state)
{
	(void)state;
	config = config_defaults();
	stack_table = (struct stack_table){ .charge.account = account_of(USER) };
	maps = (struct thread_maps){ .stack_table = &stack_table };
	process = thread_maps_find_or_add(&maps, PID, PID)->process;
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	thread_maps_clear(&maps);
	stack_table_clear(&stack_table);
	return account_used(account_of(USER), RESOURCE_MEMORY) != 0;
}

static bool map(uint64_t first_page, uint64_t n_pages, uint64_t file)
{
	return thread_maps_add_range(
		&maps, process,
		(struct code_range){ first_page * PAGE, (first_page + n_pages) * PAGE, file, 0 });
}

static uint64_t file_at(uint64_t page)
{
	const struct code_range *code = process_code_at(process, page * PAGE);

	return code ? code->file : PC_FILE_UNKNOWN;
}

static void sample(pid_t tid, uint64_t address)
{
	PC_AUTO(free) struct sample_record *record = calloc(1, sizeof(*record) + 24);

	*record = (struct sample_record){ .header = { PERF_RECORD_SAMPLE, 0, sizeof(*record) + 24 },
		                          .pid = PID,
		                          .tid = (uint32_t)tid,
		                          .period = 1 };
	memcpy(record->rest, (uint64_t[]){ 2, (uint64_t)PERF_CONTEXT_USER, address }, 24);
	record_apply(&maps, (struct sample_format){ 0 },
	             (struct ring_record){ record->header, record }, 0);
}

TEST(the_latest_mapping_of_each_page_counts)
{
	struct {
		uint64_t file, offset;
	} pages[64] = { 0 };
	unsigned seed = 1;

	for (uint64_t file = PC_FILE_FIRST; file < 5000; file++) {
		uint64_t first = (unsigned)rand_r(&seed) % 56,
			 count = 1 + (unsigned)rand_r(&seed) % 8;

		assert_true(map(first, count, file));
		for (uint64_t i = 0; i < count; i++)
			pages[first + i] = (__typeof__(*pages)){ file, i * PAGE };

		for (uint64_t page = 0; page < PC_LENGTH(pages); page++) {
			const struct code_range *code = process_code_at(process, page * PAGE);

			assert_int_equal(file_at(page), pages[page].file);
			if (code)
				assert_int_equal(page * PAGE - code->start + code->offset,
				                 pages[page].offset);
		}
	}
}

TEST(past_the_cap_no_code_is_taken_for_another_files)
{
	for (uint64_t i = 0; i < CODE_RANGES_MAX; i++)
		assert_true(map(4 * i, 3, 10));

	assert_false(map(3, 1, 11));
	assert_int_equal(file_at(3), PC_FILE_UNKNOWN);
	assert_true(map(4, 3, 12));
	assert_int_equal(file_at(5), 12);
	assert_false(map(9, 1, 13));
	assert_int_equal(file_at(9), 13);
	assert_int_equal(process->n_ranges, CODE_RANGES_MAX);
}

TEST(each_distinct_stack_is_kept_once)
{
	map(0, 1, 10);
	for (int round = 0; round < 3; round++)
		for (uint64_t address = 0; address < PAGE; address++)
			sample(PID, address);

	assert_int_equal(stack_table.stacks.count, PAGE);
	for (size_t i = 0; i < PAGE; i++)
		assert_int_equal(((struct interned_stack *)stack_table.stacks.items[i])->samples,
		                 3);
}

TEST(at_a_full_quota_each_sample_is_kept_or_dropped)
{
	uint64_t kept = 0;

	map(0, 1, 10);
	thread_maps_find_or_add(&maps, PID, PID + 1);
	config.limits[RESOURCE_MEMORY] = 600 << 10;
	for (uint64_t address = 0; address < PAGE; address++)
		sample(PID, address);
	/* There is no room to note this thread, nor any stack of it. */
	config.limits[RESOURCE_MEMORY] = 1;
	sample(PID + 1, 0);
	assert_false(maps.lacks_threads);
	sample(PID + 2, 0);
	assert_true(maps.lacks_threads);
	sample(PID, 0);

	for (size_t i = 0; i < stack_table.stacks.count; i++)
		kept += ((struct interned_stack *)stack_table.stacks.items[i])->samples;
	assert_in_range(kept, 2, PAGE - 1);
	assert_int_equal(kept + stack_table.dropped, PAGE + 3);
}

int main(void)
{
#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
	const struct CMUnitTest tests[] = {
		CASE(the_latest_mapping_of_each_page_counts),
		CASE(past_the_cap_no_code_is_taken_for_another_files),
		CASE(each_distinct_stack_is_kept_once),
		CASE(at_a_full_quota_each_sample_is_kept_or_dropped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
