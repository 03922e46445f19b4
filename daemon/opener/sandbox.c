#include "daemon/opener/sandbox.h"

#include <linux/futex.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "daemon/opener/filter.h"

/*
 * Notably absent: all that CAP_SYS_ADMIN and CAP_SYS_PTRACE allow besides counting, such as mount,
 * bpf, setns and ptrace. Also exec, new processes, sockets, signals, and executable memory.
 */
int opener_sandbox_enter(int socket)
{
	const struct filter_rule rules[] = {
		/* Requests and replies. */
		{ .calls = "recvmsg sendmsg", ARGUMENT_IS(0, socket) },
		{ .calls = "close exit_group" },

		/* Events, and the test run on one CPU. */
		{ .calls = "perf_event_open", ARGUMENT_IS(4, PERF_FLAG_FD_CLOEXEC) },
		{ .calls = "perf_event_open",
		  ARGUMENT_IS(4, PERF_FLAG_FD_CLOEXEC | PERF_FLAG_PID_CGROUP) },
		{ .calls = "ioctl", ARGUMENT_IS(1, PERF_EVENT_IOC_ENABLE) },
		{ .calls = "sched_getaffinity sched_setaffinity", ARGUMENT_IS(0, 0) },

		/* Owners. Which call stands behind fstat() depends on the version of libc. */
		{ .calls = "openat", ARGUMENT_IS_READ_ONLY(2) },
		{ .calls = "read fstat newfstatat statx fstatfs" },
		/* The PMUs in sysfs. */
		{ .calls = "getdents64" },
		/* fdopen() checks the mode, and fclose() gives back what it has read ahead. */
		{ .calls = "fcntl", ARGUMENT_IS(1, F_GETFL) },
		{ .calls = "lseek" },

		/* ualarm(), its handler, and going on after a stop. */
		{ .calls = "setitimer", ARGUMENT_IS(0, ITIMER_REAL) },
		{ .calls = "rt_sigreturn restart_syscall" },

		/* malloc(), which seeds its checks with random bytes or else with the time. */
		{ .calls = "brk munmap mremap getrandom clock_gettime" },
		{ .calls = "madvise", ARGUMENT_IS(2, MADV_DONTNEED) },
		{ .calls = "mmap mprotect", ARGUMENT_BITS_ARE(2, PROT_EXEC, 0) },
		/* One-time set-up in libc ends with this, and aborts if it fails. */
		{ .calls = "futex", ARGUMENT_IS(1, FUTEX_WAKE_PRIVATE) },
		/* libc's message about a corrupt heap or stack. */
		{ .calls = "write writev", ARGUMENT_IS(0, STDERR_FILENO) },

#ifdef PC_SANITIZED
		/* The sanitizers look at the stack before _exit(), and name functions in a report.
		 */
		{ .calls = "sigaltstack getpid gettid readlink readlinkat" },
		{ .calls = "open", ARGUMENT_IS_READ_ONLY(1) },
#endif
	};

	/* With this error, a later libc that tries a newer call falls back on the one above. */
	return filter_load(rules, PC_LENGTH(rules), ENOSYS);
}
