/* The opener's answer for real processes, which can change between its check and its open. */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "daemon/opener/opener.h"
#include "daemon/opener/perf.h"
#include "tests/unit/testing.h"

enum {
	OWNER = 61001,
	OTHER = 61002,
};

enum change {
	STAYS,
	EXITS,
	EXITS_UNREAPED,
	TURNS_UNDUMPABLE,
};

static const struct ownership_case {
	const char *name;
	uid_t uids[3];
	gid_t gid;
	bool undumpable;
	cap_value_t capability;
	enum change before_open, after_open;
	int error;
	enum refusal refusal;
} cases[] = {
#define OWN { OWNER, OWNER, OWNER }, OWNER
	{ "own", OWN, .error = 0 },
	{ "another uid",
	  { OTHER, OTHER, OTHER },
	  OWNER,
	  .error = -EACCES,
	  .refusal = REFUSED_OTHER_USER },
	{ "setuid",
	  { OWNER, OTHER, OTHER },
	  OWNER,
	  .error = -EACCES,
	  .refusal = REFUSED_OTHER_USER },
	{ "setuid, dropped for now",
	  { OWNER, OWNER, OTHER },
	  OWNER,
	  .error = -EACCES,
	  .refusal = REFUSED_OTHER_USER },
	{ "setgid",
	  { OWNER, OWNER, OWNER },
	  OTHER,
	  .error = -EACCES,
	  .refusal = REFUSED_OTHER_USER },
	{ "not dumpable", OWN, .undumpable = true, .error = -EACCES,
	  .refusal = REFUSED_NOT_DUMPABLE },
	{ "capable", OWN, .capability = CAP_NET_RAW, .error = -EACCES, .refusal = REFUSED_CAPABLE },
	{ "only CAP_WAKE_ALARM", OWN, .capability = CAP_WAKE_ALARM, .error = 0 },
	{ "exits between check and open", OWN, .before_open = EXITS, .error = -ESRCH },
	{ "a zombie between check and open", OWN, .before_open = EXITS_UNREAPED, .error = -ESRCH },
	{ "exits just after the open", OWN, .after_open = EXITS, .error = -ESRCH },
	{ "protected between check and open", OWN, .before_open = TURNS_UNDUMPABLE,
	  .error = -EACCES, .refusal = REFUSED_NOT_DUMPABLE },
};

static const struct ownership_case *current;
static pid_t target;

static _Noreturn void be_target(void)
{
	cap_t kept = cap_init();

	if (current->capability)
		cap_set_flag(kept, CAP_PERMITTED, 1, &current->capability, CAP_SET);
	if (prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0) < 0 ||
	    setresgid(current->gid, current->gid, current->gid) < 0 ||
	    setresuid(current->uids[0], current->uids[1], current->uids[2]) < 0 ||
	    cap_set_proc(kept) < 0)
		_exit(1);

	for (bool dumpable = !current->undumpable;; dumpable = false) {
		prctl(PR_SET_DUMPABLE, dumpable, 0, 0, 0);
		raise(SIGSTOP);
	}
}

static void change_target(enum change change)
{
	siginfo_t info;

	if (change == STAYS)
		return;
	kill(target, change == TURNS_UNDUMPABLE ? SIGCONT : SIGKILL);
	waitid(P_PID, (id_t)target, &info,
	       WEXITED | WSTOPPED | (change == EXITS_UNREAPED ? WNOWAIT : 0));
}

/* The linker puts this between the opener and its perf_event_open calls. */
__typeof__(perf_open_events) __real_perf_open_events, __wrap_perf_open_events;

int __wrap_perf_open_events(const struct opener_request *request, struct perf_target where,
                            struct opener_reply *reply, struct pc_fds *fds)
{
	change_target(current->before_open);
	int r = __real_perf_open_events(request, where, reply, fds);
	change_target(current->after_open);
	return r;
}

static struct opener_request request_for(enum opener_operation operation, pid_t pid)
{
	return (struct opener_request){
		.operation = operation,
		.client = { OWNER, OWNER, getpid(), 0 },
		.pid = pid,
		.tid = pid,
		.n_events = 1,
		.events = { { PERF_TYPE_SOFTWARE, PC_MODE_BOTH, { PERF_COUNT_SW_PAGE_FAULTS } } },
	};
}

static void check_case(void **state)
{
	PC_AUTO(pc_fds_close) struct pc_fds fds = { 0 };
	int status;

	current = *state;
	target = fork();
	if (target == 0)
		be_target();
	assert_int_equal(waitpid(target, &status, WUNTRACED), target);
	assert_true(WIFSTOPPED(status));

	struct opener_request request = request_for(OPEN_TASK, target);
	struct opener_reply reply = opener_answer(&request, -1, &fds);
	if (waitpid(target, NULL, WNOHANG) == 0)
		change_target(EXITS);

	assert_int_equal(reply.error, current->error);
	assert_int_equal(reply.refusal, current->refusal);
	assert_int_equal(fds.count, current->error ? 0 : 1);
}

static int answer(struct opener_request request, int cgroup)
{
	PC_AUTO(pc_fds_close) struct pc_fds fds = { 0 };

	return opener_answer(&request, cgroup, &fds).error;
}

TEST(requests_that_the_server_should_never_make)
{
	PC_AUTO(close) int not_a_cgroup = open("/tmp", O_RDONLY | O_DIRECTORY);
	struct opener_request request = request_for(OPEN_TASK, 0);

	assert_int_equal(answer(request, -1), -ESRCH);
	assert_int_equal(answer(request_for(OPEN_TASK, -1), -1), -ESRCH);
	assert_int_equal(answer(request_for(OPEN_CPU, 0), -1), -EACCES);
	assert_int_equal(answer(request_for(OPEN_TRIAL, 0), -1), -EACCES);
	assert_int_equal(answer(request_for(OPEN_CGROUP, 0), not_a_cgroup), -EBADF);
	assert_int_equal(answer(request_for((enum opener_operation)99, 0), -1), -EINVAL);
	request.n_events = PC_EVENTS_MAX + 1;
	assert_int_equal(answer(request, -1), -EINVAL);
}

TEST(descriptors_are_exported_only_to_their_own_process)
{
	struct opener_request request = request_for(OPEN_TASK, getpid());

	current = cases;
	request.flags = OPEN_FOR_EXPORT;
	request.client.grants = GRANT_MONITOR;
	assert_int_equal(answer(request, -1), -EINVAL);
	request.client.grants |= GRANT_FAST_READS;
	assert_int_equal(answer(request, -1), 0);
	request.flags |= OPEN_INHERIT;
	assert_int_equal(answer(request, -1), -EINVAL);

	request.flags = OPEN_FOR_EXPORT | OPEN_FAULT_RECORDS;
	assert_int_equal(answer(request, -1), 0);
	request.flags = OPEN_FAULT_RECORDS;
	assert_int_equal(answer(request, -1), -EINVAL);

	request.flags = OPEN_FOR_EXPORT;
	request.tid = getppid();
	assert_int_equal(answer(request, -1), -ESRCH);
	request.pid = getppid();
	assert_int_equal(answer(request, -1), -EINVAL);
}

int main(void)
{
	struct CMUnitTest tests[2 + PC_LENGTH(cases)] = {
		cmocka_unit_test(requests_that_the_server_should_never_make),
		cmocka_unit_test(descriptors_are_exported_only_to_their_own_process),
	};

	if (!privilege_is_root())
		return EXIT_SKIP;
	for (size_t i = 0; i < PC_LENGTH(cases); i++)
		tests[2 + i] = (struct CMUnitTest){ cases[i].name, check_case,
			                            .initial_state = (void *)&cases[i] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
