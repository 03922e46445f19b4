#include "libclient/support/reentry.h"

#include <sys/syscall.h>

PC_THREAD_LOCAL struct pc_entry pc_entry;

#ifdef __x86_64__
/* A fiber's stack may have been unmapped since. The kernel reads a mask before it looks at "how".
 */
static bool is_readable(const void *word)
{
	return syscall(SYS_rt_sigprocmask, -1, word, NULL, sizeof(uint64_t)) < 0 && errno == EINVAL;
}

/* It lies just below the frame for as long as the call lasts, even through tail calls. */
__attribute__((no_sanitize("address"))) static bool return_address_is_gone(uintptr_t frame)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	const void *const *slot = (const void *const *)frame - 1;

	return !is_readable(slot) || *slot != pc_entry.return_address;
}
#else
static bool return_address_is_gone(uintptr_t frame)
{
	(void)frame;
	return false; /* it was in a register */
}
#endif

bool pc_entry_was_abandoned(uintptr_t frame)
{
	uintptr_t marked = pc_entry.frame - pc_entry_kind();
	int saved_errno = errno;
	stack_t alternate = { 0 };

	if (!marked)
		return false;
	/* What interrupts a call runs below it, unless it has a stack of its own. */
	bool was_abandoned = return_address_is_gone(marked) ||
	                     (frame >= marked && sigaltstack(NULL, &alternate) == 0 &&
	                      !(alternate.ss_flags & SS_ONSTACK));
	errno = saved_errno;
	return was_abandoned;
}

/* A fault that is blocked kills the process, and some runtimes handle faults as a matter of course.
 */
static void hold_signals(sigset_t *ret_mask)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS };
	sigset_t held;

	sigfillset(&held);
	for (size_t i = 0; i < PC_LENGTH(faults); i++)
		sigdelset(&held, faults[i]);
	pthread_sigmask(SIG_BLOCK, &held, ret_mask);
}

struct pc_visit pc_enter(void)
{
	struct pc_visit visit = { .frame = pc_entry.frame, .saved_errno = errno };

	if (visit.frame != PC_ENTRY_SLOW && !pc_host_is_pcctl)
		hold_signals(&visit.signal_mask);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &visit.cancel_state);
	pc_entry.frame = PC_ENTRY_SLOW;
	/* The compiler believes that malloc() cannot look at our variables. A wrapper of it does.
	 */
	__asm__ volatile("" ::: "memory");
	return visit;
}

void pc_leave_at_exit(const struct pc_visit *visit)
{
	__asm__ volatile("" ::: "memory");
	pc_entry.frame = visit->frame;
	pthread_setcancelstate(visit->cancel_state, NULL);
	if (visit->frame != PC_ENTRY_SLOW && !pc_host_is_pcctl)
		pthread_sigmask(SIG_SETMASK, &visit->signal_mask, NULL);
	errno = visit->saved_errno;
}
