#include "daemon/server/sandbox.h"

#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <linux/sockios.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>

#include "daemon/opener/filter.h"
#include "proto/error.h"

#define NEW_NAMESPACE (CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET)

/* Notably absent: perf_event_open, exec, new sockets, signals to others, and ptrace. */
static const struct filter_rule rules[] = {
	/* Memory, time and libc's own needs. */
	{ .calls = "brk mmap munmap mremap mprotect madvise futex getrandom sysinfo uname" },
	{ .calls = "getpid gettid getcpu clock_gettime gettimeofday restart_syscall exit "
	           "exit_group" },
	{ .calls = "rt_sigaction rt_sigprocmask rt_sigreturn getrlimit" },
	{ .calls = "prlimit64", ARGUMENT_IS(2, 0) },

	/* Clients, the opener and the loop. */
	{ .calls = "accept4 getsockopt recvmsg sendmsg shutdown read write writev close fcntl" },
	{ .calls = "epoll_ctl epoll_wait epoll_pwait timerfd_settime poll ppoll" },
	{ .calls = "ioctl", ARGUMENT_IS(1, SIOCOUTQ) },

	/* Events that the opener has opened. */
	{ .calls = "ioctl", ARGUMENT_IS(1, PERF_EVENT_IOC_ENABLE) },
	{ .calls = "ioctl", ARGUMENT_IS(1, PERF_EVENT_IOC_DISABLE) },
	{ .calls = "ioctl", ARGUMENT_IS(1, PERF_EVENT_IOC_ID) },
	{ .calls = "ioctl", ARGUMENT_IS(1, PERF_EVENT_IOC_SET_OUTPUT) },

	/* The BPF program's own descriptors. It can neither load another, nor get at others'. */
	{ .calls = "bpf", ARGUMENT_IS(0, BPF_MAP_LOOKUP_ELEM) },
	{ .calls = "bpf", ARGUMENT_IS(0, BPF_MAP_UPDATE_ELEM) },
	{ .calls = "bpf", ARGUMENT_IS(0, BPF_MAP_DELETE_ELEM) },
	{ .calls = "bpf", ARGUMENT_IS(0, BPF_PROG_TEST_RUN) },
	{ .calls = "bpf", ARGUMENT_IS(0, BPF_RAW_TRACEPOINT_OPEN) },

	/* Reading /proc, /sys and cgroups, and following targets. */
	{ .calls = "openat", ARGUMENT_IS_READ_ONLY(2) },
	{ .calls = "faccessat faccessat2 access lseek getdents64" },
	/* Which call stands behind each of stat()'s kind depends on the version of libc. */
	{ .calls = "stat lstat fstat newfstatat statx" },
	{ .calls = "pidfd_open inotify_init1 inotify_add_watch inotify_rm_watch" },

	/* Region tables, and the state log. */
	{ .calls = "memfd_create ftruncate" },

	/* The lists of forwarded events. */
	{ .calls = "epoll_create1" },

	/* The guard against lingering sockets. */
	{ .calls = "timer_settime timer_delete" },

	/* The child that runs libpfm4. */
	{ .calls = "clone", ARGUMENT_BITS_ARE(0, NEW_NAMESPACE, 0) },
	/* Its flags are out of seccomp's sight. With this error, libc falls back on clone. */
	{ .calls = "clone3", .error = ENOSYS },
	{ .calls = "pipe2 dup2 dup3 close_range alarm setitimer set_robust_list wait4" },

#ifdef PC_SANITIZED
	/* LeakSanitizer stops and inspects the process as it exits. */
	{ .calls = "clone ptrace prctl open readlink readlinkat getppid getdents" },
	{ .calls = "sigaltstack sched_yield sched_getaffinity nanosleep clock_nanosleep ioctl" },
#endif
};

int sandbox_enter(void)
{
	int r = filter_load(rules, PC_LENGTH(rules), EPERM);

	return r < 0 ? pc_fail(r, "cannot confine the server with seccomp: %s", strerror(-r)) : 0;
}
