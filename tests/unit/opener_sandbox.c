/* The opener's seccomp filter refuses what it should, and nothing that the opener needs. */
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "daemon/opener/opener.h"
#include "daemon/opener/sandbox.h"
#include "tests/unit/testing.h"

enum {
	OWN_SOCKET = 100,
	OTHER_FD = 101,
	SERVICE_USER = 61002,
};

/* With these arguments the kernel itself would do nothing, but would not say ENOSYS. */
static const struct attempt {
	const char *name;
	long call;
	long arguments[6];
	bool passes;
} attempts[] = {
	{ "mount", SYS_mount, { 0 }, false },
	{ "setns", SYS_setns, { -1 }, false },
	{ "unshare", SYS_unshare, { 0 }, false },
	{ "bpf", SYS_bpf, { -1 }, false },
	{ "ptrace", SYS_ptrace, { PTRACE_PEEKDATA }, false },
	{ "writing another's memory", SYS_process_vm_writev, { 0 }, false },
	{ "taking another's descriptor", __NR_pidfd_getfd, { -1 }, false },
	{ "exec", SYS_execve, { 0 }, false },
	{ "a new process", SYS_clone, { CLONE_SIGHAND }, false },
	{ "a new socket", SYS_socket, { -1 }, false },
	{ "a signal", SYS_kill, { INT_MAX }, false },
	{ "prctl", SYS_prctl, { -1 }, false },
	{ "removing a file", SYS_unlinkat, { -1 }, false },
	{ "opening to read", SYS_openat, { -1, 0, O_RDONLY | O_CLOEXEC }, true },
	{ "opening to write", SYS_openat, { -1, 0, O_WRONLY }, false },
	{ "opening to do both", SYS_openat, { -1, 0, O_RDWR }, false },
	{ "opening to create", SYS_openat, { -1, 0, O_RDONLY | O_CREAT }, false },
	{ "opening to truncate", SYS_openat, { -1, 0, O_RDONLY | O_TRUNC }, false },
	{ "sending to the server", SYS_sendmsg, { OWN_SOCKET }, true },
	{ "sending elsewhere", SYS_sendmsg, { OTHER_FD }, false },
	{ "receiving from elsewhere", SYS_recvmsg, { OTHER_FD }, false },
	{ "writing to stderr", SYS_write, { STDERR_FILENO }, true },
	{ "writing elsewhere", SYS_write, { OTHER_FD }, false },
	{ "an event", SYS_perf_event_open, { [4] = PERF_FLAG_FD_CLOEXEC }, true },
	{ "an event into another's ring",
	  SYS_perf_event_open,
	  { [4] = PERF_FLAG_FD_CLOEXEC | PERF_FLAG_FD_OUTPUT },
	  false },
	{ "enabling an event", SYS_ioctl, { -1, PERF_EVENT_IOC_ENABLE }, true },
	{ "attaching a BPF program", SYS_ioctl, { -1, PERF_EVENT_IOC_SET_BPF }, false },
	{ "typing into a terminal", SYS_ioctl, { -1, TIOCSTI }, false },
	{ "its own affinity", SYS_sched_setaffinity, { 0 }, true },
	{ "another's affinity", SYS_sched_setaffinity, { INT_MAX }, false },
	{ "reading a descriptor's mode", SYS_fcntl, { -1, F_GETFL }, true },
	{ "directing SIGIO", SYS_fcntl, { -1, F_SETOWN }, false },
	{ "a timer of CPU time", SYS_setitimer, { ITIMER_PROF, 1 }, false },
	{ "memory for data", SYS_mmap, { 0, 0, PROT_READ | PROT_WRITE }, true },
	{ "memory for code", SYS_mmap, { 0, 0, PROT_READ | PROT_EXEC }, false },
	{ "turning data into code", SYS_mprotect, { 0, 0, PROT_EXEC }, false },
	{ "waking a futex", SYS_futex, { 1, FUTEX_WAKE_PRIVATE }, true },
	{ "locking a futex", SYS_futex, { 1, FUTEX_LOCK_PI_PRIVATE }, false },
};

static bool gives_enosys(const struct attempt *attempt, bool confined)
{
	const long *with = attempt->arguments;
	int status = 0;

	pid_t child = fork();
	if (child == 0) {
		if (confined && opener_sandbox_enter(OWN_SOCKET) < 0)
			_exit(2);
		long r = syscall(attempt->call, with[0], with[1], with[2], with[3], with[4],
		                 with[5]);
		_exit(r < 0 && errno == ENOSYS);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(WIFEXITED(status) && WEXITSTATUS(status) <= 1);
	return WEXITSTATUS(status);
}

static void check_attempt(void **state)
{
	const struct attempt *attempt = *state;

	if (gives_enosys(attempt, false))
		skip();
	assert_int_equal(gives_enosys(attempt, true), !attempt->passes);
}

static long filters_of(pid_t pid)
{
	char path[64], line[256];
	long filters = -1;

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	PC_AUTO(fclose) FILE *status = fopen(path, "r");
	while (status && fgets(line, sizeof(line), status))
		sscanf(line, "Seccomp_filters: %ld", &filters);
	return filters;
}

static pid_t start_traced_opener(int socket)
{
	int status = 0;

	pid_t opener = fork();
	if (opener == 0) {
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) < 0)
			_exit(EXIT_SKIP);
		raise(SIGSTOP);
		_exit(opener_run(socket, &(struct identity){ SERVICE_USER, SERVICE_USER }) < 0);
	}
	assert_int_equal(waitpid(opener, &status, 0), opener);
	if (!WIFSTOPPED(status))
		skip();
	ptrace(PTRACE_SETOPTIONS, opener, NULL, PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL);
	return opener;
}

/* The opener goes on after some failures, so only a tracer sees every refusal. */
static void trace_until_exit(pid_t opener)
{
	long call = -1, signal = 0;
	int status = 0;

	while (ptrace(PTRACE_SYSCALL, opener, NULL, signal) == 0 &&
	       waitpid(opener, &status, 0) == opener && WIFSTOPPED(status)) {
		struct __ptrace_syscall_info info = { 0 };

		signal = WSTOPSIG(status) == (SIGTRAP | 0x80) ? 0 : WSTOPSIG(status);
		ptrace(PTRACE_GET_SYSCALL_INFO, opener, sizeof(info), &info);
		if (info.op == PTRACE_SYSCALL_INFO_EXIT && info.exit.rval == -ENOSYS)
			fail_msg("the opener was refused system call %ld", call);
		if (info.op != PTRACE_SYSCALL_INFO_ENTRY)
			continue;

		call = (long)info.entry.nr;
		if (call == SYS_sendmsg) {
			/* The first of these is the greeting. */
			assert_int_equal(filters_of(opener), filters_of(getpid()) + 1);
			kill(opener, SIGALRM);
		}
	}
	assert_int_equal(status, 0);
}

static struct opener_request request_for(enum opener_operation operation, uint32_t grants)
{
	return (struct opener_request){
		.operation = operation,
		.client = { getuid(), getgid(), getpid(), grants },
		.pid = getpid(),
		.tid = getpid(),
		.cpu = sched_getcpu(),
		.n_events = 1,
		.events = { { PERF_TYPE_SOFTWARE, PC_MODE_USER, { PERF_COUNT_SW_TASK_CLOCK } } },
		.rate = 100,
	};
}

TEST(a_clock_cannot_be_sampled_faster_by_its_period)
{
	struct opener_request request = request_for(OPEN_SAMPLERS, GRANT_MONITOR | GRANT_SAMPLING);
	PC_AUTO(pc_fds_close) struct pc_fds fds = { 0 };

	if (!privilege_is_root())
		skip();
	request.period = PC_NS_PER_S / SAMPLE_RATE_MAX - 1;
	assert_int_equal(opener_answer(&request, -1, &fds).error, -EINVAL);
	request.period++;
	assert_int_equal(opener_answer(&request, -1, &fds).error, 0);
}

static int open_cgroup_root(void)
{
	int fd = open("/sys/fs/cgroup/unified", O_RDONLY | O_DIRECTORY);

	return fd >= 0 ? fd : open("/sys/fs/cgroup", O_RDONLY | O_DIRECTORY);
}

TEST(the_filter_precedes_the_greeting_and_hinders_no_operation)
{
	/* As a monitor, and then as a user whose ownership has to be checked. */
	const uint32_t grants[] = { GRANT_MONITOR | GRANT_SAMPLING,
		                    GRANT_OWN_CGROUPS | GRANT_SAMPLING };
	PC_AUTO(close) int cgroup = open_cgroup_root();
	struct pc_fds passed = { .count = cgroup >= 0, .fd = { cgroup } };
	struct opener_reply reply;
	int ends[2];

	if (!privilege_is_root())
		skip();
	assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
	PC_AUTO(close) int server = ends[0], theirs = ends[1];

	for (size_t i = 0; i < PC_LENGTH(grants); i++)
		for (int operation = 0; operation <= OPEN_SAMPLERS; operation++) {
			struct opener_request request = request_for(operation, grants[i]);

			assert_true(pc_send(server, &request, sizeof(request), &passed) > 0);
		}
	shutdown(server, SHUT_WR);
	trace_until_exit(start_traced_opener(theirs));

	assert_int_equal(recv(server, &reply, sizeof(reply), MSG_DONTWAIT), sizeof(reply));
	assert_int_equal(reply.error, 0);
	for (int operation = 0; operation <= OPEN_SAMPLERS; operation++) {
		assert_int_equal(recv(server, &reply, sizeof(reply), MSG_DONTWAIT), sizeof(reply));
		/* These two depend on how the host has set up its cgroups and its kernel. */
		if (operation != OPEN_CGROUP && operation != OPEN_PROC_CHILDREN)
			assert_int_equal(reply.error, 0);
	}
}

TEST(an_opener_that_cannot_be_confined_says_so_and_serves_nobody)
{
	char said[256] = "";
	int ends[2], status = 0;

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	PC_AUTO(close) int server = ends[0], theirs = ends[1];
	shutdown(server, SHUT_WR);

	pid_t opener = fork();
	if (opener == 0) {
		/* As on a kernel that was built without filters. */
		scmp_filter_ctx outer = seccomp_init(SCMP_ACT_ALLOW);

		seccomp_rule_add(outer, SCMP_ACT_ERRNO(EINVAL), SCMP_SYS(seccomp), 0);
		seccomp_rule_add(outer, SCMP_ACT_ERRNO(EINVAL), SCMP_SYS(prctl), 1,
		                 SCMP_A0(SCMP_CMP_EQ, PR_SET_SECCOMP, 0));
		dup2(theirs, STDERR_FILENO);
		_exit(seccomp_load(outer) == 0 && opener_run(theirs, NULL) == -EINVAL ? 0 : 1);
	}
	assert_int_equal(waitpid(opener, &status, 0), opener);
	assert_int_equal(status, 0);

	/* A greeting would have come through the same socket. */
	ssize_t size = recv(server, said, sizeof(said) - 1, MSG_DONTWAIT);
	assert_string_equal(said,
	                    "pcd: cannot confine the opener with seccomp: Invalid argument\n");
	assert_int_equal(size, strlen(said));
}

int main(void)
{
	struct CMUnitTest tests[2 + PC_LENGTH(attempts)] = {
		cmocka_unit_test(the_filter_precedes_the_greeting_and_hinders_no_operation),
		cmocka_unit_test(a_clock_cannot_be_sampled_faster_by_its_period),
		cmocka_unit_test(an_opener_that_cannot_be_confined_says_so_and_serves_nobody),
	};

	for (size_t i = 0; i < PC_LENGTH(attempts); i++)
		tests[2 + i] = (struct CMUnitTest){ attempts[i].name, check_attempt,
			                            .initial_state = (void *)&attempts[i] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
