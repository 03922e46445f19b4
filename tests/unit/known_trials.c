/* Which answers to trials are remembered. No PMU has been loaded, so the machine seems to have
 * none. */
#include "daemon/counting/known_trials.h"

#include <linux/perf_event.h>

#include "tests/unit/testing.h"

static const struct encoding faults = { PERF_TYPE_SOFTWARE,
	                                PC_MODE_BOTH,
	                                { PERF_COUNT_SW_PAGE_FAULTS } };
static const struct encoding task_clock = { PERF_TYPE_SOFTWARE,
	                                    PC_MODE_BOTH,
	                                    { PERF_COUNT_SW_TASK_CLOCK } };
static const struct encoding cycles = { PERF_TYPE_HARDWARE,
	                                PC_MODE_USER,
	                                { PERF_COUNT_HW_CPU_CYCLES } };

static struct opener_request trial_of(struct encoding event)
{
	return (struct opener_request){
		.operation = OPEN_TRIAL, .cpu = -1, .n_events = 1, .events = { event }
	};
}

static void learn(struct opener_request request, int error)
{
	known_trials_learn(&request, &(struct opener_reply){ .error = error });
}

static bool is_known(struct opener_request request)
{
	return known_trials_find(&request, &(struct opener_reply){ 0 });
}

static int forget(void **state)
{
	(void)state;
	learn((struct opener_request){ .operation = OPEN_TASK }, -EACCES);
	return 0;
}

TEST(an_answer_serves_only_the_same_trial_with_the_same_grants)
{
	struct opener_request same = trial_of(faults), monitors = same, on_cpu = same,
			      on_task = same, in_user_mode = same;

	monitors.client.grants = GRANT_MONITOR;
	on_cpu.cpu = 0;
	on_task.operation = OPEN_TASK;
	in_user_mode.events->modes = PC_MODE_USER;
	learn(same, 0);
	assert_true(is_known(same));
	assert_false(is_known(monitors) || is_known(on_cpu) || is_known(on_task) ||
	             is_known(in_user_mode));
}

TEST(a_group_is_known_only_if_each_of_its_events_opens)
{
	struct opener_request group = trial_of(faults);

	group.events[group.n_events++] = task_clock;
	learn(trial_of(faults), 0);
	assert_false(is_known(group));
	learn(trial_of(task_clock), 0);
	assert_true(is_known(group));

	group.events[group.n_events++] = cycles;
	learn(trial_of(cycles), -ENOENT);
	assert_false(is_known(group));
}

TEST(what_may_change_is_asked_again)
{
	struct opener_request request = trial_of(cycles);
	struct opener_reply reply = { 0 };

	learn(trial_of(faults), -EMFILE);
	learn(request, 0);
	learn(request, -EBUSY);
	assert_false(is_known(trial_of(faults)) || is_known(request));

	learn(request, -ENOENT);
	assert_true(known_trials_find(&request, &reply));
	assert_int_equal(reply.error, -ENOENT);
}

TEST(the_kernels_denial_ends_all_knowledge_and_the_openers_refusal_does_not)
{
	struct opener_request open = { .operation = OPEN_TASK };

	learn(trial_of(faults), 0);
	known_trials_learn(&open, &(struct opener_reply){ -EACCES, REFUSED_OTHER_USER, -1 });
	assert_true(is_known(trial_of(faults)));
	learn(open, -EACCES);
	assert_false(is_known(trial_of(faults)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(an_answer_serves_only_the_same_trial_with_the_same_grants,
		                       forget),
		cmocka_unit_test_setup(a_group_is_known_only_if_each_of_its_events_opens, forget),
		cmocka_unit_test_setup(what_may_change_is_asked_again, forget),
		cmocka_unit_test_setup(
			the_kernels_denial_ends_all_knowledge_and_the_openers_refusal_does_not,
			forget),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
