/*
 * Does its arguments in order: "work faults 100 ready FILE await FILE loop 1000".
 * The table at the end lists the steps. Built as "marked", it has those of marks.c too.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "proto/base.h"
#include "tests/workloads/known.h"
#include "tests/workloads/pinned.h"
#include "tests/workloads/steps.h"

static void check(bool ok, const char *what)
{
	if (!ok) {
		perror(what);
		_exit(99);
	}
}

static char **loop(char **rest)
{
	known_loop(number(*rest));
	return rest + 1;
}

static char **flops(char **rest)
{
	known_flops(number(*rest));
	return rest + 1;
}

static char **scalars(char **rest)
{
	known_additions(number(*rest), false);
	return rest + 1;
}

static char **vectors(char **rest)
{
	known_additions(number(*rest), true);
	return rest + 1;
}

static char **faults(char **rest)
{
	known_faults(number(*rest));
	return rest + 1;
}

static char **kernel_faults(char **rest)
{
	PC_AUTO(close) int zero = open("/dev/zero", O_RDONLY);
	ssize_t size = (ssize_t)number(*rest) * getpagesize();

	check(read(zero, fresh_pages(number(*rest)), (size_t)size) == size, "read");
	return rest + 1;
}

/* Sleeps until the kernel's own tally, preemptions included, has grown by that many. */
static char **switches(char **rest)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	for (long goal = usage.ru_nvcsw + usage.ru_nivcsw + (long)number(*rest);
	     usage.ru_nvcsw + usage.ru_nivcsw < goal; getrusage(RUSAGE_THREAD, &usage))
		usleep(50);
	return rest + 1;
}

static char **ready(char **rest)
{
	PC_AUTO(close) int fd = open(*rest, O_WRONLY | O_CREAT | O_APPEND, 0666);

	check(dprintf(fd, "%d\n", gettid()) > 0, *rest);
	return rest + 1;
}

static char **move(char **rest)
{
	PC_AUTO(close) int cgroup = open(*rest, O_PATH | O_DIRECTORY);
	PC_AUTO(close) int fd = openat(cgroup, "cgroup.procs", O_WRONLY);

	check(write(fd, "0", 1) == 1, *rest);
	return rest + 1;
}

static char **await(char **rest)
{
	/* A thousand threads that each polled so often would leave no CPU for the daemon. */
	static _Atomic unsigned waiting;

	waiting++;
	while (access(*rest, F_OK) < 0)
		usleep(5000 + 500 * waiting);
	waiting--;
	return rest + 1;
}

/* "The rest" ends at the word "done", where there is one. Blocks with one do not nest. */
static char **after_done(char **rest)
{
	while (*rest && strcmp(*rest++, "done") != 0)
		continue;
	return rest;
}

static char **threads(char **rest)
{
	uint64_t count = number(*rest);
	PC_AUTO(free) pthread_t *ids = calloc(count, sizeof(*ids));

	check(ids || !count, "calloc");
	for (uint64_t i = 0; i < count; i++)
		check(pthread_create(&ids[i], NULL, run, rest + 1) == 0, "pthread_create");
	for (uint64_t i = 0; i < count; i++)
		pthread_join(ids[i], NULL);
	return after_done(rest + 1);
}

static char **leave_main(char **rest)
{
	pthread_t id;

	check(pthread_create(&id, NULL, run, rest) == 0, "pthread_create");
	pthread_exit(NULL);
}

static void *live_briefly(void *unused)
{
	usleep(2000);
	return unused;
}

static char **churn(char **rest)
{
	while (access(*rest, F_OK) < 0) {
		pthread_t id;

		if (pthread_create(&id, NULL, live_briefly, NULL) == 0)
			pthread_detach(id);
		usleep(20);
	}
	return rest + 1;
}

static char **orphan(char **rest)
{
	pid_t child = fork();

	check(child >= 0, "fork");
	return child ? NULL : rest;
}

static char **child(char **rest)
{
	if (orphan(rest)) {
		run(rest);
		exit(0);
	}
	wait(NULL);
	return after_done(rest);
}

static char **exec(char **rest)
{
	check(execvp(*rest, rest) == 0, *rest);
	return NULL;
}

/* Prints the flags after a cmpxchg16b that follows an addition, less those that either may set. */
static char **swap_flags(char **rest)
{
#ifdef __x86_64__
	_Alignas(16) uint64_t pair[2] = { 0 };
	uint64_t flags, sum = 1, low = 0, high = 0;

	__asm__ volatile("lea -128(%%rsp), %%rsp; pushf; popf; add %5, %1; cmpxchg16b (%6);"
	                 "pushf; pop %0; lea 128(%%rsp), %%rsp"
	                 : "=r"(flags), "+&r"(sum), "+a"(low), "+d"(high)
	                 : "b"(UINT64_C(0)), "r"(UINT64_C(0x4000000)), "r"(pair), "c"(UINT64_C(0))
	                 : "cc", "memory");
	printf("%#jx\n", (uintmax_t)(flags & ~UINT64_C(0x8d5)));
#endif
	return rest;
}

static char **undumpable(char **rest)
{
	check(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0, "prctl");
	return rest;
}

/* As a container runtime's default profile does. */
static char **block_perf(char **rest)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	check(seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(perf_event_open), 0) == 0 &&
	              seccomp_load(filter) == 0,
	      "seccomp");
	seccomp_release(filter);
	return rest;
}

static char **repeat(char **rest)
{
	for (uint64_t left = number(*rest); left; left--)
		run(rest + 1);
	return after_done(rest + 1);
}

/* As the NMI watchdog does, on CPU 0. The event can use any general counter, and no fixed one. */
static char **pin(char **rest)
{
#ifdef __aarch64__
	const uint64_t event = 0x08; /* instructions */
#else
	const uint64_t event = 0xc4; /* branches on Intel, and taken ones on AMD */
#endif

	for (uint64_t left = number(*rest); left; left--)
		check(open_pinned(PERF_TYPE_RAW, event, -1, 0) >= 0, "perf_event_open");
	return rest + 1;
}

static char **sleep_for_ever(char **rest)
{
	pause();
	return rest;
}

static char **quit(char **rest)
{
	_exit((int)number(*rest));
}

static char **raise_signal(char **rest)
{
	raise((int)number(*rest));
	return rest + 1;
}

static char **go_to_cpu(char **rest)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(number(*rest), &only);
	check(sched_setaffinity(0, sizeof(only), &only) == 0, "sched_setaffinity");
	return rest + 1;
}

static const struct step known_steps[] = {
	{ "loop", loop },                   /* N: 2N instructions */
	{ "flops", flops },                 /* N: 4N instructions and 9N operations; x86 only */
	{ "scalars", scalars },             /* N additions of one double; x86 only */
	{ "vectors", vectors },             /* N additions of four; x86 only */
	{ "faults", faults },               /* N */
	{ "kernel-faults", kernel_faults }, /* N, inside a system call */
	{ "switches", switches },           /* N */
	{ "ready", ready },                 /* FILE: appends this thread's id to it */
	{ "move", move },                   /* CGROUP: into that folder's */
	{ "await", await },                 /* FILE: until it exists */
	{ "churn", churn },                 /* FILE: makes short threads until it exists */
	{ "threads", threads },             /* N: each does the rest */
	{ "leave-main", leave_main },       /* a thread does the rest, and the main one exits */
	{ "child", child },                 /* a child does the rest */
	{ "orphan", orphan },               /* the same, and its parent exits */
	{ "exec", exec },                   /* COMMAND... */
	{ "repeat", repeat },               /* N: the rest, that many times */
	{ "_exit", quit },                  /* STATUS */
	{ "raise", raise_signal },          /* SIGNAL */
	{ "pin", pin },                     /* N counters */
	{ "pause", sleep_for_ever },
	{ "undumpable", undumpable },
	{ "block-perf", block_perf },
	{ "swap-flags", swap_flags },
	{ "cpu", go_to_cpu }, /* N: runs only there */
	{ 0 },
};

__attribute__((weak)) const struct step *more_steps(void)
{
	return known_steps;
}

__attribute__((weak)) const struct step *rare_steps(void)
{
	return known_steps;
}

static const struct step *find_step(const struct step *step, const char *name)
{
	while (step->name && strcmp(step->name, name) != 0)
		step++;
	return step->name ? step : NULL;
}

void *run(void *steps)
{
	for (char **rest = steps; rest && *rest && strcmp(*rest, "done") != 0;) {
		const struct step *step = find_step(more_steps(), *rest);

		if (!step)
			step = find_step(known_steps, *rest);
		if (!step)
			step = find_step(rare_steps(), *rest);
		errno = EINVAL;
		check(step, *rest);
		rest = step->run(rest + 1);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	(void)argc;
	run(argv + 1);
	return 0;
}
