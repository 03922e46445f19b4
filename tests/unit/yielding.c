/* What must hold across a yield, on a PMU with two counters whose events are /dev/null. */
#include <fcntl.h>
#include <linux/perf_event.h>

#include "daemon/counting/attach.h"
#include "daemon/counting/available_counters.h"
#include "daemon/counting/mux.h"
#include "daemon/counting/mux_context.h"
#include "daemon/counting/opener_client.h"
#include "daemon/fiber.h"
#include "daemon/sessions/admission.h"
#include "daemon/sessions/session_create.h"
#include "daemon/sessions/session_lifetime.h"
#include "daemon/sessions/session_lookup.h"
#include "proto/error.h"
#include "tests/unit/testing.h"

enum {
	N_COUNTERS = 2,
	PAST_THE_BACKSTOP_US = 110000,
};

static const struct client client = { .grants = GRANT_MONITOR };
static struct target two_cpus = { .kind = TARGET_CPUS,
	                          .cpus = &(struct pc_cpuset){ { 3 } },
	                          .cgroup = -1 };
static struct pc_cpuset online;
static unsigned n_fibers;

__typeof__(opener_call) __wrap_opener_call;
__typeof__(group_read) __wrap_group_read, __real_group_read;
__typeof__(pc_cpuset_online) __wrap_pc_cpuset_online;

int __wrap_opener_call(const struct opener_request *request, int cgroup, const char *what,
                       struct opener_reply *reply, struct pc_fds *fds)
{
	size_t n_fds = request->n_events + opener_n_dummies(request);

	(void)cgroup, (void)what;
	fds->count = 0;
	if (request->operation >= OPEN_PROC_TASKS)
		return -ESRCH;
	if (request->operation == OPEN_CPU && n_fds && !pc_cpuset_has(&online, request->cpu))
		return -ENODEV;
	if (encodings_on_core(request->events, request->n_events) > N_COUNTERS) {
		if (reply)
			*reply = (struct opener_reply){ .error = -EINVAL, .event = N_COUNTERS };
		return -EOPNOTSUPP;
	}
	while (request->operation != OPEN_TRIAL && fds->count < n_fds)
		fds->fd[fds->count++] = open("/dev/null", O_RDONLY);
	return 0;
}

int __wrap_pc_cpuset_online(struct pc_cpuset *ret)
{
	*ret = online;
	return 0;
}

/* A clock is stale if the loop has made a pass since a fiber read it. */
static unsigned n_passes, clock_read_at, n_stale_clocks, n_group_reads;

void __wrap_group_read(struct group *group)
{
	if (fiber_id() && group->clock) {
		n_group_reads++;
		n_stale_clocks += clock_read_at != n_passes;
	} else if (fiber_id()) {
		clock_read_at = n_passes;
	}
	__real_group_read(group);
}

static void on_done(void *data)
{
	(void)data;
	n_fibers--;
}

/* Returns at the fiber's first yield. */
static void begin(void (*work)(void *data), void *data)
{
	n_fibers++;
	fiber_start(work, on_done, data);
}

static void finish(void)
{
	for (n_passes++; n_fibers; n_passes++)
		event_base_loop(loop, EVLOOP_ONCE);
}

static int reserve_nothing(void *payer, struct footprint total)
{
	(void)payer, (void)total;
	return 0;
}

/* One group that takes the whole PMU. NULL on failure. */
static struct counters *attach_group(const struct target *target, uint64_t first_event)
{
	const struct open_list list = {
		.n_events = N_COUNTERS,
		.events = { { PERF_TYPE_RAW, PC_MODE_USER, { first_event } },
		            { PERF_TYPE_RAW, PC_MODE_USER, { first_event + 1 } } },
		.members = UINT64_MAX,
	};
	struct counters *counters = NULL;

	attach((struct attach_args){ .client = &client,
	                             .target = target,
	                             .open_list = &list,
	                             .reserve = reserve_nothing },
	       &counters);
	return counters;
}

static struct group *group_in(const struct counters *counters, size_t context)
{
	return counters->contexts[context].counter_refs->group;
}

static void attach_two_cpus(void *ret)
{
	*(struct counters **)ret = attach_group(&two_cpus, 1);
}

static void close_counters(void *counters)
{
	counters_free(counters);
}

struct start {
	struct session *session;
	int result;
};

static void start_named(void *data)
{
	struct target *target = target_alloc(TARGET_CPUS);
	struct start *start = data;

	target_set_cpus(target, two_cpus.cpus);
	start->result = session_start(&(struct session_request){ .client = &client,
	                                                         .events = "page-faults",
	                                                         .name = "mine" },
	                              target, &start->session);
}

static int set_up(void **state)
{
	(void)state;
	online = *two_cpus.cpus;
	fibers_allow();
	return 0;
}

static void note_fiber(void *ret)
{
	*(uint64_t *)ret = fiber_id();
}

/* A session that cannot be restored is closed before the loop runs. This runs first. */
TEST(no_fiber_is_started_before_they_are_allowed)
{
	uint64_t fiber = 1;

	begin(note_fiber, &fiber);
	assert_int_equal(fiber, 0);
	fibers_allow();
	begin(note_fiber, &fiber);
	assert_int_not_equal(fiber, 0);
}

struct own_state {
	int number;
	bool has_lasted;
};

static void keep_state_across_yield(void *data)
{
	struct own_state *state = data;

	pc_error_set("%d", state->number);
	fiber_locals()->presets_as_of_ns = (uint64_t)state->number;
	errno = state->number;
	fiber_yield();
	state->has_lasted = errno == state->number &&
	                    strtol(pc_error_message(), NULL, 10) == state->number &&
	                    fiber_locals()->presets_as_of_ns == (uint64_t)state->number;
}

TEST(each_fiber_keeps_its_own_error_and_presets)
{
	struct own_state first = { .number = 1 }, second = { .number = 2 };

	pc_error_set("the loop's");
	begin(keep_state_across_yield, &first);
	begin(keep_state_across_yield, &second);
	assert_string_equal(pc_error_message(), "the loop's");
	assert_int_equal(fiber_locals()->presets_as_of_ns, 0);
	finish();
	assert_true(first.has_lasted && second.has_lasted);
}

TEST(a_turn_that_is_due_never_sees_a_freed_group)
{
	PC_AUTO(counters_free) struct counters *staying = attach_group(&two_cpus, 1);
	struct counters *leaving = attach_group(&two_cpus, 3);
	struct mux_context *mux = group_in(staying, 1)->mux_group->mux;

	assert_true(mux->is_rotating);
	begin(close_counters, leaving);
	event_active(mux->timer, EV_TIMEOUT, 0);
	finish();
	assert_false(mux->is_rotating);
}

TEST(the_backstop_never_sees_a_freed_group)
{
	struct target_task task = { 1, 1, 1 };
	const struct target thread = { .kind = TARGET_THREAD, .n_tasks = 1, .tasks = &task };
	PC_AUTO(counters_free) struct counters *on_cpus = attach_group(&two_cpus, 1);
	PC_AUTO(counters_free) struct counters *on_thread = attach_group(&thread, 3);

	assert_true(thread_demands_exist());
	usleep(PAST_THE_BACKSTOP_US);
	counters_remove_context(on_thread, 0);
	event_base_loop(loop, EVLOOP_NONBLOCK | EVLOOP_ONCE);
	assert_false(thread_demands_exist());
}

TEST(a_change_takes_effect_though_nobody_asks_for_a_plan)
{
	struct counters *counters = NULL;

	begin(attach_two_cpus, &counters);
	const struct group *first = group_in(counters_on_cpus(), 0);
	assert_true(first->is_paused);
	event_base_loop(loop, EVLOOP_NONBLOCK | EVLOOP_ONCE);
	assert_null(counters);
	assert_false(first->is_paused);
	finish();
	counters_free(counters);
}

TEST(a_cpu_that_goes_offline_during_an_attach_is_left_for_later)
{
	PC_AUTO(counters_free) struct counters *counters = NULL;

	begin(attach_two_cpus, &counters);
	online.words[0] = 1;
	finish();
	assert_non_null(counters);
	assert_int_equal(group_in(counters, 1)->n_parts, 0);
}

TEST(a_cpu_that_comes_online_during_an_attach_is_counted)
{
	PC_AUTO(counters_free) struct counters *counters = NULL;

	online.words[0] = 1;
	begin(attach_two_cpus, &counters);
	online = *two_cpus.cpus;
	finish();
	assert_int_equal(group_in(counters, 1)->n_parts, 1);
}

TEST(hotplug_reaches_counters_that_are_being_closed)
{
	struct counters *counters = attach_group(&two_cpus, 1);

	begin(close_counters, counters);
	assert_ptr_equal(counters_on_cpus(), counters);
	finish();
	assert_null(counters_on_cpus());
}

TEST(of_two_starts_with_one_name_only_one_is_admitted)
{
	struct start first = { 0 }, second = { 0 };

	begin(start_named, &first);
	begin(start_named, &second);
	finish();
	assert_int_equal(first.result, 0);
	assert_int_equal(second.result, -EEXIST);
	session_drop(first.session);
}

TEST(a_session_that_was_looked_up_outlasts_its_stop)
{
	struct session *session = NULL;

	start_named(&(struct start){ 0 });
	assert_int_equal(session_lookup(&client, 0, "mine", &session), 0);
	sessions_drop_all();
	assert_null(session_by_name(client.uid, "mine"));

	free(session_snapshot(session));
	session_drop(session);
	assert_int_not_equal(accounts_descriptors_held(), 0);
	session_unref(session);
	assert_int_equal(accounts_descriptors_held(), 0);
}

static void take_snapshot(void *counters)
{
	free(counters_snapshot_yielding(counters));
}

TEST(a_read_takes_each_group_with_a_fresh_clock_while_the_multiplexer_takes_turns)
{
	PC_AUTO(counters_free) struct counters *counters = attach_group(&two_cpus, 1);
	PC_AUTO(counters_free) struct counters *rivals = attach_group(&two_cpus, 3);
	struct mux_context *mux = group_in(counters, 1)->mux_group->mux;

	n_group_reads = n_stale_clocks = 0;
	begin(take_snapshot, counters);
	assert_int_equal(n_fibers, 1);
	assert_true(mux->is_rotating);
	event_active(mux->timer, EV_TIMEOUT, 0);
	finish();
	assert_int_equal(n_group_reads, 2);
	assert_int_equal(n_stale_clocks, 0);
}

static struct fiber_mutex mutex;
static char holders[8];

static void hold_across_yields(void *name)
{
	fiber_mutex_lock(&mutex);
	for (int i = 0; i < 2; i++) {
		holders[strlen(holders)] = *(const char *)name;
		fiber_yield();
	}
	fiber_mutex_unlock(&mutex);
}

TEST(fibers_get_a_mutex_one_by_one_in_the_order_of_asking)
{
	begin(hold_across_yields, "a");
	begin(hold_across_yields, "b");
	begin(hold_across_yields, "c");
	assert_false(fiber_mutex_lock(&mutex));
	finish();
	assert_string_equal(holders, "aabbcc");
	assert_false(fiber_mutex_is_locked(&mutex));
}

TEST(a_locked_session_keeps_its_open_counters_though_it_is_closed_and_dropped)
{
	struct start start = { 0 };

	start_named(&start);
	struct counters *open = start.session->counters;
	assert_int_equal(session_lock(start.session), 0);
	assert_int_equal(session_close(start.session), 0);
	session_drop(start.session);

	assert_ptr_equal(counters_on_cpus(), open);
	assert_int_equal(group_in(open, 1)->n_parts, 1);
	session_unlock(start.session);
	assert_null(counters_on_cpus());
	assert_int_equal(accounts_descriptors_held(), 0);
}

static void admit_and_yield(void *data)
{
	(void)data;
	admission_begin(config_generation);
	fiber_yield();
}

TEST(nothing_runs_between_admission_and_the_reply)
{
	begin(admit_and_yield, NULL);
	assert_int_equal(n_fibers, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_fiber_is_started_before_they_are_allowed),
		cmocka_unit_test_setup(each_fiber_keeps_its_own_error_and_presets, set_up),
		cmocka_unit_test_setup(a_turn_that_is_due_never_sees_a_freed_group, set_up),
		cmocka_unit_test_setup(the_backstop_never_sees_a_freed_group, set_up),
		cmocka_unit_test_setup(a_change_takes_effect_though_nobody_asks_for_a_plan, set_up),
		cmocka_unit_test_setup(a_cpu_that_goes_offline_during_an_attach_is_left_for_later,
		                       set_up),
		cmocka_unit_test_setup(a_cpu_that_comes_online_during_an_attach_is_counted, set_up),
		cmocka_unit_test_setup(hotplug_reaches_counters_that_are_being_closed, set_up),
		cmocka_unit_test_setup(of_two_starts_with_one_name_only_one_is_admitted, set_up),
		cmocka_unit_test_setup(a_session_that_was_looked_up_outlasts_its_stop, set_up),
		cmocka_unit_test_setup(
			a_read_takes_each_group_with_a_fresh_clock_while_the_multiplexer_takes_turns,
			set_up),
		cmocka_unit_test_setup(fibers_get_a_mutex_one_by_one_in_the_order_of_asking,
		                       set_up),
		cmocka_unit_test_setup(
			a_locked_session_keeps_its_open_counters_though_it_is_closed_and_dropped,
			set_up),
		cmocka_unit_test_setup(nothing_runs_between_admission_and_the_reply, set_up),
	};

	loop_open();
	fibers_yield_always();
	core_pmus_add(PERF_TYPE_RAW, &(struct pc_cpuset){ 0 });
	available_counters_assume(core_pmus, (struct counter_set){ 0 });
	return cmocka_run_group_tests(tests, NULL, NULL);
}
