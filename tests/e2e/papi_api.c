/* The PAPI layer's low-level calls, with software events, against a real daemon. */
#include <papi.h>
#include <pthread.h>
#include <sde_lib.h>
#include <signal.h>
#include <sys/wait.h>

#include "proto/close_range.h"
#include "proto/text.h"
#include "tests/unit/testing.h"
#include "tests/workloads/known.h"

#define assert_ok(call) assert_int_equal(call, PAPI_OK)
#define assert_faults(value, count) assert_in_range(value, count, (count) + 150)

static int set_of(const char *first, const char *second)
{
	int set = PAPI_NULL;

	assert_ok(PAPI_create_eventset(&set));
	assert_ok(PAPI_add_named_event(set, first));
	if (second)
		assert_ok(PAPI_add_named_event(set, second));
	return set;
}

static int start_library(void **state)
{
	(void)state;
	return PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT;
}

static int end_library(void **state)
{
	(void)state;
	PAPI_shutdown();
	return PAPI_is_initialized();
}

TEST(start_zeroes_read_goes_on_and_accum_resets)
{
	int set = set_of("perf::PAGE-FAULTS", "perf::CONTEXT-SWITCHES"), status;
	long long values[2], sums[2] = { 5000, 0 };

	assert_ok(PAPI_start(set));
	known_faults(1000);
	usleep(1000);
	assert_ok(PAPI_read(set, values));
	assert_faults(values[0], 1000);
	assert_true(values[1] >= 1);

	known_faults(1000);
	assert_ok(PAPI_accum(set, sums));
	assert_faults(sums[0], 7000);
	known_faults(300);
	assert_ok(PAPI_stop(set, NULL));
	known_faults(900);
	assert_ok(PAPI_read(set, values));
	assert_faults(values[0], 300);
	assert_ok(PAPI_state(set, &status));
	assert_int_equal(status, PAPI_STOPPED);
}

TEST(calls_out_of_turn_have_their_codes)
{
	int set = set_of("perf::PAGE-FAULTS", NULL), other = set_of("perf::CS", NULL), stale = 0;
	int codes[] = { 0, PAPI_FNV_INS }, count = 2;

	assert_int_equal(PAPI_library_init(PAPI_VERSION_NUMBER(5, 0, 0, 0)), PAPI_EINVAL);
	assert_int_equal(PAPI_create_eventset(&stale), PAPI_EINVAL);
	assert_int_equal(PAPI_stop(set, NULL), PAPI_ENOTRUN);
	assert_int_equal(PAPI_start(4242), PAPI_ENOEVST);
	assert_int_equal(PAPI_add_named_event(set, "perf::PAGE-FAULTS"), PAPI_ECNFLCT);
	assert_int_equal(PAPI_add_named_event(set, "cs,faults"), PAPI_ENOEVNT);
	assert_int_equal(PAPI_set_domain(PAPI_DOM_KERNEL), PAPI_EPERM);
	assert_int_equal(PAPI_overflow(set, 0, 1, 0, NULL), PAPI_ENOSUPP);

	assert_ok(PAPI_event_name_to_code(" perf::task-clock", codes));
	assert_int_equal(PAPI_add_events(set, codes, 2), 1);
	assert_ok(PAPI_list_events(set, codes, &count));
	assert_int_equal(count, 2);

	assert_ok(PAPI_start(set));
	assert_int_equal(PAPI_start(other), PAPI_EISRUN);
	assert_int_equal(PAPI_remove_event(set, codes[0]), PAPI_EISRUN);
	assert_ok(PAPI_stop(set, NULL));
	assert_int_equal(PAPI_destroy_eventset(&set), PAPI_EINVAL);
}

TEST(a_child_cannot_stop_its_parents_set_but_can_run_its_own)
{
	int set = set_of("perf::PAGE-FAULTS", NULL), status;
	long long value = 0;

	assert_ok(PAPI_start(set));
	if (fork() == 0) {
		bool is_right =
			PAPI_stop(set, &value) == PAPI_ENOTRUN && PAPI_start(set) == PAPI_OK;

		known_faults(5000);
		_exit(!is_right || PAPI_stop(set, &value) != PAPI_OK || value < 5000);
	}
	wait(&status);
	assert_int_equal(status, 0);
	assert_ok(PAPI_reset(set));
	known_faults(1000);
	assert_ok(PAPI_stop(set, &value));
	assert_faults(value, 1000);
}

TEST(a_set_inherits_or_attaches)
{
	int set = set_of("perf::PAGE-FAULTS", NULL), gate[2];
	long long value;

	assert_int_equal(pipe(gate), 0);
	assert_ok(PAPI_set_opt(PAPI_INHERIT,
	                       &(PAPI_option_t){ .inherit = { set, PAPI_INHERIT_ALL } }));
	assert_ok(PAPI_start(set));
	pid_t child = fork();
	if (child == 0) {
		if (read(gate[0], &value, 1) == 1)
			known_faults(20000);
		_exit(0);
	}

	int attached = set_of("perf::PAGE-FAULTS", NULL);
	assert_ok(PAPI_attach(attached, (unsigned long)child));
	assert_ok(PAPI_start(attached));
	assert_int_equal(write(gate[1], "", 1), 1);
	wait(NULL);
	assert_ok(PAPI_stop(attached, &value));
	assert_faults(value, 20000);
	assert_ok(PAPI_stop(set, &value));
	assert_in_range(value, 20000, 21000);
}

static void *add_and_count(void *result)
{
	static const char *const names[] = { "perf::FAULTS", "perf::MINOR-FAULTS",
		                             "perf::CPU-CLOCK" };
	long long values[PC_LENGTH(names)] = { 0 };
	int set = PAPI_NULL, r = PAPI_create_eventset(&set);

	for (size_t i = 0; i < PC_LENGTH(names); i++)
		r |= PAPI_add_named_event(set, names[i]);
	r |= PAPI_start(set);
	known_faults(500);
	r |= PAPI_stop(set, values) | PAPI_unregister_thread();
	*(long long *)result = r ? r : values[0];
	return NULL;
}

TEST(threads_may_add_events_at_once)
{
	pthread_t threads[16];
	long long results[PC_LENGTH(threads)];

	assert_ok(PAPI_thread_init(pthread_self));
	for (size_t i = 0; i < PC_LENGTH(threads); i++)
		pthread_create(&threads[i], NULL, add_and_count, &results[i]);
	for (size_t i = 0; i < PC_LENGTH(threads); i++) {
		pthread_join(threads[i], NULL);
		assert_faults(results[i], 500);
	}
}

TEST(the_old_counter_calls_need_no_initialisation)
{
	long long value = 77;
	int code;

	assert_ok(PAPI_event_name_to_code("perf::PAGE-FAULTS", &code));
	PAPI_shutdown();
	assert_ok(PAPI_start_counters(&code, 1));
	known_faults(1000);
	assert_ok(PAPI_read_counters(&value, 1));
	assert_faults(value, 1000);
	known_faults(2000);
	assert_ok(PAPI_accum_counters(&value, 1));
	assert_faults(value, 3000);
	known_faults(400);
	assert_ok(PAPI_stop_counters(&value, 1));
	assert_faults(value, 400);
	assert_int_equal(PAPI_read_counters(&value, 1), PAPI_ENOTRUN);
}

TEST(the_old_calls_do_not_take_over_a_set_from_after_a_shutdown)
{
	long long value;
	int code;

	assert_ok(PAPI_event_name_to_code("perf::PAGE-FAULTS", &code));
	assert_ok(PAPI_start_counters(&code, 1));
	PAPI_shutdown();
	PAPI_library_init(PAPI_VER_CURRENT);

	int set = set_of("perf::PAGE-FAULTS", NULL);
	assert_ok(PAPI_start(set));
	assert_int_equal(PAPI_stop_counters(&value, 1), PAPI_ENOTRUN);
	assert_ok(PAPI_stop(set, &value));
}

static void *start_and_leave(void *result)
{
	int code;

	PAPI_event_name_to_code("perf::PAGE-FAULTS", &code);
	*(int *)result = PAPI_start_counters(&code, 1);
	return NULL;
}

TEST(a_thread_that_left_its_set_running_does_not_block_the_next)
{
	for (int i = 0; i < 2; i++) {
		pthread_t thread;
		int result;

		pthread_create(&thread, NULL, start_and_leave, &result);
		pthread_join(thread, NULL);
		assert_ok(result);
	}
}

static int set_of_handler;
static volatile sig_atomic_t n_handled;

static void read_after_a_switch(int signal)
{
	long long value;

	(void)signal;
	usleep(1);
	n_handled += PAPI_read(set_of_handler, &value) == PAPI_OK;
}

/* As sampling tools do. */
TEST(a_signal_handler_may_read_a_set_in_the_middle_of_a_read)
{
	long long value, last = 0, n_backwards = 0;

	set_of_handler = set_of("perf::TASK-CLOCK", NULL);
	assert_ok(PAPI_start(set_of_handler));
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = read_after_a_switch }, NULL);
	ualarm(300, 300);
	while (n_handled < 2000 && PAPI_read(set_of_handler, &value) == PAPI_OK) {
		n_backwards += value < last;
		last = value;
	}
	ualarm(0, 0);
	assert_true(n_handled >= 2000);
	assert_int_equal(n_backwards, 0);
	assert_ok(PAPI_stop(set_of_handler, NULL));
}

TEST(a_read_fails_if_the_descriptors_went_since_the_start)
{
	int set = set_of("perf::PAGE-FAULTS", NULL), status;
	long long value;

	if (fork() == 0)
		_exit(PAPI_start(set) != PAPI_OK || pc_close_range(3, INT_MAX) < 0 ||
		      usleep(1000) < 0 || PAPI_stop(set, &value) != PAPI_ESYS ||
		      PAPI_start(set) != PAPI_OK || PAPI_stop(set, &value) != PAPI_OK);
	wait(&status);
	assert_int_equal(status, 0);
}

TEST(a_name_may_have_commas_between_its_slashes)
{
	int set = set_of("software/config=2,config1=0/", NULL);
	long long value;

	assert_ok(PAPI_start(set));
	known_faults(1000);
	assert_ok(PAPI_stop(set, &value));
	assert_faults(value, 1000);
}

static long long must_not_run(void *unused)
{
	(void)unused;
	abort();
}

TEST(a_counter_that_nobody_measured_is_not_read_at_its_end)
{
	papi_handle_t library = papi_sde_init("Idle");

	papi_sde_register_counter_cb(library, "x", PAPI_SDE_DELTA, PAPI_SDE_long_long, must_not_run,
	                             NULL);
	assert_int_equal(papi_sde_shutdown(library), SDE_OK);
}

static long long twice(void *number)
{
	return 2LL * *(int *)number;
}

TEST(software_defined_events_of_each_kind)
{
	papi_handle_t library = papi_sde_init("Solver");
	int steps = 10, code = PAPI_NATIVE_MASK;
	double residual = 1;
	long long values[6];
	void *cells;

	papi_sde_register_counter(library, "steps", PAPI_SDE_RW, PAPI_SDE_int, &steps);
	papi_sde_register_counter(library, "residual", PAPI_SDE_INSTANT, PAPI_SDE_double,
	                          &residual);
	papi_sde_register_counter_cb(library, "twice", PAPI_SDE_INSTANT, PAPI_SDE_long_long, twice,
	                             &steps);
	papi_sde_create_counter(library, "cells", PAPI_SDE_DELTA, &cells);
	papi_sde_add_counter_to_group(library, "steps", "all", PAPI_SDE_SUM);
	papi_sde_add_counter_to_group(library, "cells", "all", PAPI_SDE_SUM);

	int set = set_of("sde:::Solver::steps", "sde:::Solver::residual");
	assert_ok(PAPI_add_named_event(set, "perf::PAGE-FAULTS"));
	assert_ok(PAPI_add_named_event(set, "sde:::Solver::twice"));
	assert_ok(PAPI_add_named_event(set, "sde:::Solver::cells"));
	assert_ok(PAPI_add_named_event(set, "sde:::Solver::all"));
	assert_int_equal(PAPI_add_named_event(set, "sde:::Solver::none"), PAPI_ENOEVNT);

	assert_ok(PAPI_start(set));
	steps += 3;
	residual = 0.25;
	papi_sde_inc_counter(cells, 40);
	known_faults(1000);
	papi_sde_shutdown(library);
	steps = 0;
	assert_ok(PAPI_stop(set, values));

	memcpy(&residual, &values[1], sizeof(residual));
	assert_true(values[0] == 3 && residual == 0.25 && values[3] == 26 && values[4] == 40);
	assert_int_equal(values[5], 43);
	assert_faults(values[2], 1000);
	assert_int_equal(
		PAPI_enum_cmp_event(&code, PAPI_ENUM_FIRST, PAPI_get_component_index("sde")),
		PAPI_ENOEVNT);
}

static int take_int(long long address)
{
	PC_AUTO(free) int *copy = (int *)(intptr_t)address;

	return copy ? *copy : -1;
}

TEST(a_recorder_gives_its_values_and_their_quantiles)
{
	static const char *const parts[] = { ":MIN", ":Q1", ":MED", ":Q3", ":MAX" };
	papi_handle_t library = papi_sde_init("Queue");
	long long values[2 + PC_LENGTH(parts)];
	void *waits;

	assert_ok(papi_sde_create_recorder(library, "waits", sizeof(int), papi_sde_compare_int,
	                                   &waits));
	int set = set_of("sde:::Queue::waits:CNT", "sde:::Queue::waits");
	for (size_t i = 0; i < PC_LENGTH(parts); i++)
		assert_ok(PAPI_add_named_event(set, phrase("sde:::Queue::waits%s", parts[i]).text));
	assert_ok(papi_sde_record(waits, sizeof(int), &(int){ 9999 }));
	assert_ok(papi_sde_reset_recorder(waits));
	assert_int_equal(papi_sde_record(waits, sizeof(values[0]), values), SDE_EINVAL);

	assert_ok(PAPI_start(set));
	for (int wait = 400; wait >= 0; wait--)
		assert_ok(papi_sde_record(waits, sizeof(wait), &wait));
	assert_ok(PAPI_read(set, values));
	assert_int_equal(values[0], 401);
	assert_int_equal(GET_SDE_RECORDER_ADDRESS(values[1], int)[399], 1);
	assert_int_equal(take_int(values[1]), 400);
	for (size_t i = 0; i < PC_LENGTH(parts); i++)
		assert_int_equal(take_int(values[2 + i]), 100 * i);

	papi_sde_shutdown(library);
	assert_int_equal(papi_sde_record(waits, sizeof(int), &set), SDE_EINVAL);
	assert_ok(PAPI_stop(set, values));
	for (size_t i = 0; i < PC_LENGTH(values); i++)
		assert_int_equal(values[i], 0);
}

TEST(a_counting_set_tells_elements_apart_by_type_and_key)
{
	papi_handle_t library = papi_sde_init("Heap");
	int blocks[][2] = { { 1, 10 }, { 2, 20 }, { 1, 30 }, { 3, 40 } };
	struct phrase found = { "" };
	long long list;
	void *live;

	assert_ok(papi_sde_create_counting_set(library, "live", &live));
	int set = set_of("sde:::Heap::live", NULL);
	assert_ok(PAPI_start(set));
	for (size_t i = 0; i < PC_LENGTH(blocks); i++)
		assert_ok(papi_sde_counting_set_insert(live, sizeof(*blocks), sizeof(int),
		                                       blocks[i], 7));
	assert_ok(papi_sde_counting_set_insert(live, sizeof(*blocks), sizeof(int), blocks[0], 8));
	assert_ok(papi_sde_counting_set_remove(live, sizeof(int), blocks[1], 7));
	assert_ok(PAPI_stop(set, &list));

	for (cset_list_object_t *node = (void *)(intptr_t)list, *next; node; node = next) {
		found = phrase("%s%u of %d as %u, ", found.text, node->count, ((int *)node->ptr)[1],
		               node->type_id);
		next = node->next;
		free(node->ptr);
		free(node);
	}
	assert_string_equal(found.text, "2 of 10 as 7, 1 of 40 as 7, 1 of 10 as 8, ");
	papi_sde_shutdown(library);
}

static int count_from(int code, int modifier)
{
	int count = 0;

	while (PAPI_enum_event(&code, modifier) == PAPI_OK)
		count++;
	return count;
}

TEST(the_component_counts_the_events_that_are_listed)
{
	const PAPI_component_info_t *cpu = PAPI_get_component_info(0);
	int native = PAPI_NATIVE_MASK, first_preset = PAPI_query_event(PAPI_L1_DCM) == PAPI_OK;

	assert_ok(PAPI_enum_event(&native, PAPI_ENUM_FIRST));
	assert_int_equal(cpu->num_native_events, 1 + count_from(native, PAPI_ENUM_EVENTS));
	assert_int_equal(cpu->num_preset_events,
	                 first_preset + count_from(PAPI_L1_DCM, PAPI_PRESET_ENUM_CPU_AVAIL));
	assert_int_equal(1 + count_from(PAPI_L1_DCM, PAPI_PRESET_ENUM_CPU), PAPI_END_idx);
}

TEST(every_event_that_is_listed_can_be_added)
{
	int code = PAPI_NATIVE_MASK, count = 0;
	PAPI_event_info_t info;

	for (int r = PAPI_enum_event(&code, PAPI_ENUM_FIRST); r == PAPI_OK && count < 30;
	     r = PAPI_enum_event(&code, PAPI_ENUM_EVENTS), count++) {
		assert_ok(PAPI_get_event_info(code, &info));
		set_of(info.symbol, NULL);
	}
	assert_true(count >= 5);

	/* A preset is available only if there are counters for it. */
	assert_int_equal(PAPI_TOT_INS, (int)0x80000032);
	assert_ok(PAPI_get_event_info(PAPI_TOT_CYC, &info));
	assert_int_equal(info.event_code, 0x8000003b);
	assert_int_equal(info.count > 0, PAPI_num_hwctrs() > 0);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, start_library, end_library)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(start_zeroes_read_goes_on_and_accum_resets),
		CASE(calls_out_of_turn_have_their_codes),
		CASE(a_child_cannot_stop_its_parents_set_but_can_run_its_own),
		CASE(a_set_inherits_or_attaches),
		CASE(threads_may_add_events_at_once),
		CASE(the_old_counter_calls_need_no_initialisation),
		CASE(the_old_calls_do_not_take_over_a_set_from_after_a_shutdown),
		CASE(a_thread_that_left_its_set_running_does_not_block_the_next),
		CASE(a_signal_handler_may_read_a_set_in_the_middle_of_a_read),
		CASE(a_read_fails_if_the_descriptors_went_since_the_start),
		CASE(a_name_may_have_commas_between_its_slashes),
		CASE(a_counter_that_nobody_measured_is_not_read_at_its_end),
		CASE(software_defined_events_of_each_kind),
		CASE(a_recorder_gives_its_values_and_their_quantiles),
		CASE(a_counting_set_tells_elements_apart_by_type_and_key),
		CASE(the_component_counts_the_events_that_are_listed),
		CASE(every_event_that_is_listed_can_be_added),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
