#include "libclient/support/reentry.h"

PC_THREAD_LOCAL struct pc_entry pc_entry;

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
