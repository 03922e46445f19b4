/*
 * Does its arguments in order: "work faults 100 ready FILE await FILE loop 1000".
 * The table at the end lists the steps.
 */
#include <fcntl.h>
#include <pthread.h>
#include <seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "proto/base.h"
#include "tests/workloads/known.h"

static void *run(void *steps);

static uint64_t number(const char *text)
{
	return strtoull(text, NULL, 10);
}

static void check(bool ok, const char *what)
{
	if (!ok) {
		perror(what);
		_exit(99);
	}
}

/* Each step takes the arguments that follow it, and returns those that are left to do. */

static char **loop(char **rest)
{
	known_loop(number(*rest));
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

static char **await(char **rest)
{
	while (access(*rest, F_OK) < 0)
		usleep(5000);
	return rest + 1;
}

static char **threads(char **rest)
{
	uint64_t count = number(*rest);
	PC_AUTO(free) pthread_t *ids = calloc(count, sizeof(*ids));

	for (uint64_t i = 0; i < count; i++)
		check(pthread_create(&ids[i], NULL, run, rest + 1) == 0, "pthread_create");
	for (uint64_t i = 0; i < count; i++)
		pthread_join(ids[i], NULL);
	return NULL;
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
	rest = orphan(rest);
	if (!rest)
		wait(NULL);
	return rest;
}

static char **exec(char **rest)
{
	check(execvp(*rest, rest) == 0, *rest);
	return NULL;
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

static const struct {
	const char *name;
	char **(*step)(char **rest);
} known_steps[] = {
	{ "loop", loop },                   /* N: 2N instructions */
	{ "faults", faults },               /* N */
	{ "kernel-faults", kernel_faults }, /* N, inside a system call */
	{ "switches", switches },           /* N */
	{ "ready", ready },                 /* FILE: appends this thread's id to it */
	{ "await", await },                 /* FILE: until it exists */
	{ "churn", churn },                 /* FILE: makes short threads until it exists */
	{ "threads", threads },             /* N: each does the rest */
	{ "leave-main", leave_main },       /* a thread does the rest, and the main one exits */
	{ "child", child },                 /* a child does the rest */
	{ "orphan", orphan },               /* the same, and its parent exits */
	{ "exec", exec },                   /* COMMAND... */
	{ "undumpable", undumpable },
	{ "block-perf", block_perf },
};

static void *run(void *steps)
{
	for (char **rest = steps; rest && *rest;) {
		size_t i = 0;

		while (i < PC_LENGTH(known_steps) && strcmp(known_steps[i].name, *rest) != 0)
			i++;
		errno = EINVAL;
		check(i < PC_LENGTH(known_steps), *rest);
		rest = known_steps[i].step(rest + 1);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	(void)argc;
	run(argv + 1);
	return 0;
}
