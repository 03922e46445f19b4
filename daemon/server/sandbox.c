#include "daemon/server/sandbox.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <linux/sockios.h>
#include <sched.h>
#include <seccomp.h>
#include <string.h>
#include <sys/ioctl.h>

#include "proto/error.h"

PC_DEFINE_AUTO(scmp_filter_ctx, seccomp_release)

/* Notably absent: perf_event_open, exec, new sockets, signals to others, and ptrace. */
static const char allowed[] =
	/* Memory, time and libc's own needs. */
	"brk mmap munmap mremap mprotect madvise futex getrandom sysinfo uname getpid gettid "
	"clock_gettime gettimeofday restart_syscall rt_sigaction rt_sigprocmask rt_sigreturn "
	"getrlimit exit exit_group "
	/* Clients, the opener and the loop. */
	"accept4 getsockopt recvmsg sendmsg shutdown read write writev close fcntl "
	"epoll_ctl epoll_wait epoll_pwait timerfd_settime poll ppoll "
	/* Reading /proc, /sys and cgroups, and following targets. */
	"fstat newfstatat statx faccessat faccessat2 access lseek getdents64 "
	"pidfd_open inotify_init1 inotify_add_watch inotify_rm_watch "
	/* Region tables, and the state log. */
	"memfd_create ftruncate "
	/* Fibers, and the guard against lingering sockets. */
	"rseq timer_settime timer_delete "
	/* The child that runs libpfm4. */
	"pipe2 dup2 dup3 close_range alarm setitimer set_robust_list wait4 "
#ifdef PC_SANITIZED
	/* LeakSanitizer stops and inspects the process as it exits. */
	"clone ptrace prctl open stat readlink readlinkat getppid getdents sigaltstack "
	"sched_yield sched_getaffinity nanosleep clock_nanosleep ioctl "
#endif
	;

static int add_rules(scmp_filter_ctx filter)
{
	const scmp_datum_t writing = O_ACCMODE | O_CREAT | O_TRUNC;
	const scmp_datum_t new_namespace =
		CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET;
	const scmp_datum_t ioctls[] = { SIOCOUTQ, PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_DISABLE,
		                        PERF_EVENT_IOC_ID, PERF_EVENT_IOC_SET_OUTPUT };
	char names[sizeof(allowed)], *rest;

	int r = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(openat), 1,
	                         SCMP_A2(SCMP_CMP_MASKED_EQ, writing, O_RDONLY));
	if (r == 0)
		r = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(clone), 1,
		                     SCMP_A0(SCMP_CMP_MASKED_EQ, new_namespace, 0));

	if (r == 0)
		r = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(prlimit64), 1,
		                     SCMP_A2(SCMP_CMP_EQ, 0, 0));

	/* Its flags are out of seccomp's sight. With this error, libc falls back on clone. */
	if (r == 0)
		r = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0);

	for (size_t i = 0; r == 0 && i < PC_LENGTH(ioctls); i++)
		r = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(ioctl), 1,
		                     SCMP_A1(SCMP_CMP_EQ, ioctls[i], 0));

	memcpy(names, allowed, sizeof(names));
	for (char *name = strtok_r(names, " ", &rest); r == 0 && name;
	     name = strtok_r(NULL, " ", &rest)) {
		int number = seccomp_syscall_resolve_name(name);

		/* Below zero are the calls that this architecture lacks. */
		if (number >= 0)
			r = seccomp_rule_add(filter, SCMP_ACT_ALLOW, number, 0);
	}
	return r;
}

int sandbox_enter(void)
{
	PC_AUTO(seccomp_release) scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
	int r = filter ? add_rules(filter) : -ENOMEM;

	if (r == 0)
		r = seccomp_load(filter);
	return r < 0 ? pc_fail(r, "cannot confine the server with seccomp: %s", strerror(-r)) : 0;
}
