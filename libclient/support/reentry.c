#include "libclient/support/reentry.h"

#include <sys/syscall.h>

PC_THREAD_LOCAL struct pc_entry pc_entry;

/* While signals are held. */
static PC_THREAD_LOCAL sigset_t program_mask;
static PC_THREAD_LOCAL bool is_prepared_to_block, was_pending[2];

static const int raised_by_writes[] = { SIGPIPE, SIGXFSZ };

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
	return false;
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
static void hold_signals(void)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS };
	sigset_t held;

	sigfillset(&held);
	for (size_t i = 0; i < PC_LENGTH(faults); i++)
		sigdelset(&held, faults[i]);
	pthread_sigmask(SIG_BLOCK, &held, &program_mask);
}

void pc_prepare_to_block(void)
{
	sigset_t unhandled, pending;
	struct sigaction action;

	if (pc_host_is_pcctl || is_prepared_to_block)
		return;
	is_prepared_to_block = true;

	sigemptyset(&unhandled);
	for (int signal = 1; signal < NSIG; signal++)
		if (!sigismember(&program_mask, signal) && sigaction(signal, NULL, &action) == 0 &&
		    action.sa_handler == SIG_DFL)
			sigaddset(&unhandled, signal);
	sigpending(&pending);
	for (size_t i = 0; i < PC_LENGTH(raised_by_writes); i++) {
		was_pending[i] = sigismember(&pending, raised_by_writes[i]);
		sigdelset(&unhandled, raised_by_writes[i]);
	}
	pthread_sigmask(SIG_UNBLOCK, &unhandled, NULL);
}

static void discard_own_signals(void)
{
	sigset_t own;

	sigemptyset(&own);
	for (size_t i = 0; i < PC_LENGTH(raised_by_writes); i++)
		if (!was_pending[i])
			sigaddset(&own, raised_by_writes[i]);
	while (sigtimedwait(&own, NULL, &(struct timespec){ 0 }) > 0)
		continue;
	is_prepared_to_block = false;
}

struct pc_visit pc_enter(void)
{
	struct pc_visit visit = { .frame = pc_entry.frame, .saved_errno = errno };

	if (visit.frame != PC_ENTRY_SLOW && !pc_host_is_pcctl)
		hold_signals();
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &visit.cancel_state);
	pc_entry.frame = PC_ENTRY_SLOW;
	/* The compiler believes that malloc() cannot look at our variables. A wrapper of it does.
	 */
	__asm__ volatile("" ::: "memory");
	return visit;
}

void pc_leave_at_exit(const struct pc_visit *visit)
{
	bool holds_signals = visit->frame != PC_ENTRY_SLOW && !pc_host_is_pcctl;

	if (holds_signals && is_prepared_to_block)
		discard_own_signals();
	__asm__ volatile("" ::: "memory");
	pc_entry.frame = visit->frame;
	pthread_setcancelstate(visit->cancel_state, NULL);
	if (holds_signals)
		pthread_sigmask(SIG_SETMASK, &program_mask, NULL);
	errno = visit->saved_errno;
}
