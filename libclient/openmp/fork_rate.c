#include "libclient/openmp/fork_rate.h"

#include "libclient/interpose/default_adapter.h"
#include "libclient/interpose/late_load.h"
#include "libclient/openmp/team.h"

enum {
	FORKS_PER_CHECK = 4096,
	SHORTEST_PERIOD_NS = 15000, /* on average, since the first fork */
};

/*
 * Stopping would leave another team's regions open, so it needs a process in which only one thread
 * starts teams. This is the address of that thread's state, or one of these.
 */
enum {
	NOBODY,
	NEVER_STOPS,
	HAS_STOPPED,
};
static _Atomic uintptr_t forker;

static void count_fork(uintptr_t self)
{
	static uint64_t n_forks, first_ns;

	if (n_forks++ % FORKS_PER_CHECK)
		return;
	if (n_forks == 1)
		first_ns = pc_now_ns();
	if (n_forks == 1 || (pc_now_ns() - first_ns) / n_forks >= SHORTEST_PERIOD_NS)
		return;
	pc_regions.begin(PC_UNTIMED_REGION);
	pc_regions.end(PC_UNTIMED_REGION);
	if (atomic_compare_exchange_strong(&forker, &self, HAS_STOPPED))
		pc_stop_regions();
}

void pc_omp_note_fork(void)
{
	uintptr_t self = (uintptr_t)&pc_omp_self, known = forker;

	while (known != self && known != NEVER_STOPS && known != HAS_STOPPED) {
		uintptr_t next =
			known == NOBODY && getenv(PC_DEFAULT_ADAPTER_VARIABLE) ? self : NEVER_STOPS;

		if (atomic_compare_exchange_strong(&forker, &known, next))
			known = next;
	}
	if (known == self)
		count_fork(self);
	/* The thread that has decided on it may not have done it yet. */
	else if (known == HAS_STOPPED)
		pc_stop_regions();
}
