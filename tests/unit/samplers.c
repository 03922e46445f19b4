/* Real samplers on this process, with an opener that lets things happen between its requests. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "daemon/counting/opener_client.h"
#include "daemon/fiber.h"
#include "daemon/loop.h"
#include "daemon/opener/opener.h"
#include "daemon/opener/perf.h"
#include "daemon/sampling/samplers.h"
#include "tests/unit/testing.h"

enum {
	SLOW_CLOSE_US = 2000, /* longer than a fiber's turn */
};

static bool forks_during_attach, closes_slowly;
static unsigned wakeups;
static struct samplers samplers;
static struct stack_table stack_table;
static struct thread_maps maps = { .stack_table = &stack_table };

__typeof__(opener_call) __wrap_opener_call;
__typeof__(close) __wrap_close, __real_close;

/* It stays listed among the children until it is waited for. */
static void leave_a_child(void)
{
	if (fork() == 0)
		_exit(0);
}

int __wrap_opener_call(const struct opener_request *request, int cgroup, const char *what,
                       struct opener_reply *ret_reply, struct pc_fds *fds)
{
	struct opener_reply reply = opener_answer(request, cgroup, fds);

	(void)what;
	if (request->operation == OPEN_SAMPLERS && forks_during_attach)
		leave_a_child();
	if (ret_reply)
		*ret_reply = reply;
	return reply.error;
}

int __wrap_close(int fd)
{
	if (closes_slowly)
		usleep(SLOW_CLOSE_US);
	return __real_close(fd);
}

static void count_wakeup(int fd, short what, void *data)
{
	(void)fd, (void)what, (void)data;
	wakeups++;
}

static void attach(pid_t pid)
{
	struct target_task task = { pid, pid, pid };
	struct target target = { .kind = TARGET_PROCESS, .n_tasks = 1, .tasks = &task };
	struct sampling sampling = {
		.client = { .pid = getpid(), .grants = GRANT_MONITOR | GRANT_SAMPLING },
		.target = &target,
		.events = { { .type = PERF_TYPE_SOFTWARE, .modes = PC_MODE_USER } },
		.rate = 100,
	};

	samplers = (struct samplers){ .charge.account = account_of(0), .on_filling = count_wakeup };
	stack_table.charge.account = account_of(0);
	assert_int_equal(samplers_open(&samplers, &sampling, &maps), 0);
}

static uint64_t descriptors_charged(void)
{
	return account_used(account_of(0), RESOURCE_DESCRIPTORS);
}

static int tear_down(void **state)
{
	(void)state;
	forks_during_attach = closes_slowly = false;
	wakeups = 0;
	samplers_close(&samplers);
	while (descriptors_charged())
		event_base_loop(loop, EVLOOP_ONCE);
	thread_maps_clear(&maps);
	while (wait(NULL) > 0)
		continue;
	return 0;
}

TEST(a_child_from_before_needs_no_note)
{
	leave_a_child();
	attach(getpid());
	assert_false(samplers.may_miss_threads);
}

TEST(a_child_born_during_the_attach_is_noticed)
{
	if (access("/proc/thread-self/children", R_OK) < 0)
		skip();
	leave_a_child();
	forks_during_attach = true;
	attach(getpid());
	assert_true(samplers.may_miss_threads);
}

TEST(a_slow_close_lets_the_loop_run_and_stays_charged)
{
	attach(getpid());
	size_t n_fds = samplers.n_fds;

	closes_slowly = true;
	samplers_close(&samplers);
	assert_int_equal(samplers.n_fds, 0);
	assert_int_equal(descriptors_charged(), n_fds);
}

TEST(a_target_that_is_refused_enters_no_plan)
{
	struct target_task task = { getpid(), getpid(), getpid() };
	struct target target = { .kind = TARGET_PROCESS, .n_tasks = 1, .tasks = &task };
	struct sampling sampling = {
		.client = { .uid = getuid() + 1, .pid = getppid(), .grants = GRANT_SAMPLING },
		.target = &target,
		.events = { { .type = PERF_TYPE_HARDWARE, .modes = PC_MODE_USER } },
		.rate = 100,
	};

	samplers = (struct samplers){ .charge.account = account_of(0) };
	assert_int_equal(samplers_open(&samplers, &sampling, &maps), -EACCES);
	assert_true(samplers.takes_counter);
	assert_null(samplers.demand);
}

TEST(a_ring_wakes_the_loop_only_as_it_fills)
{
	attach(getpid());
	event_base_loop(loop, EVLOOP_NONBLOCK);
	assert_int_equal(wakeups, 0);

	/* Each makes a record that is longer than its trailer. */
	for (size_t written = 0; written < samplers.ring_bytes;
	     written += sizeof(struct record_trailer))
		prctl(PR_SET_NAME, "renamed");
	event_base_loop(loop, EVLOOP_ONCE);
	assert_true(wakeups > 0);
}

TEST(a_ring_whose_thread_is_gone_does_not_spin_the_loop)
{
	pid_t child = fork();

	if (child == 0)
		_exit(pause());
	attach(child);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	for (int pass = 0; pass < 10; pass++)
		event_base_loop(loop, EVLOOP_ONCE | EVLOOP_NONBLOCK);
	assert_int_equal(wakeups, samplers.n_rings);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(a_child_from_before_needs_no_note, tear_down),
		cmocka_unit_test_teardown(a_child_born_during_the_attach_is_noticed, tear_down),
		cmocka_unit_test_teardown(a_slow_close_lets_the_loop_run_and_stays_charged,
		                          tear_down),
		cmocka_unit_test_teardown(a_target_that_is_refused_enters_no_plan, tear_down),
		cmocka_unit_test_teardown(a_ring_wakes_the_loop_only_as_it_fills, tear_down),
		cmocka_unit_test_teardown(a_ring_whose_thread_is_gone_does_not_spin_the_loop,
		                          tear_down),
	};
	PC_AUTO(close) int trial = perf_open_dummy(false);

	if (geteuid() != 0 || trial < 0)
		return EXIT_SKIP;
	fibers_allow();
	return loop_open() < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
