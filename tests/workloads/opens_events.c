/*
 * A program that calls perf_event_open itself, in the ways of the tools that "pcctl run" is for.
 *
 * Usage: opens-events MODE NUMBER
 */
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "proto/close_range.h"
#include "tests/workloads/known.h"
#include "tests/workloads/perf_event.h"

static struct perf_event_attr faults(void)
{
	return user_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
}

static int open_or_exit(struct perf_event_attr attr, pid_t pid, int cpu, int group_fd)
{
	int fd = perf_event_open(&attr, pid, cpu, group_fd, 0);

	if (fd < 0) {
		puts(errno_name(errno));
		exit(1);
	}
	return fd;
}

static int open_own(struct perf_event_attr attr, int group_fd)
{
	return open_or_exit(attr, 0, -1, group_fd);
}

static uint64_t word_of(int fd, size_t index)
{
	uint64_t words[8] = { 0 };

	if (read(fd, words, sizeof(words)) < 0)
		abort();
	return words[index];
}

/* Says that it is ready, and waits for the end of its input. */
static void await_input(void)
{
	puts("ready");
	while (getchar() != EOF)
		continue;
}

/* Prints the number of members, their two counts, and the leader's descriptor and its flags. */
static void count_group(uint64_t pages)
{
	struct perf_event_attr leader = faults();

	leader.read_format = PERF_FORMAT_GROUP;
	leader.disabled = leader.pinned = 1;
	int fd = open_own(leader, -1);
	open_own(faults(), fd);
	known_faults(1); /* so that its own code is in memory */
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	known_faults(pages);
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %d %d\n", word_of(fd, 0), word_of(fd, 1),
	       word_of(fd, 2), fd, fcntl(fd, F_GETFD));
}

/* Only a third of its faults are between the two calls. */
static void switch_by_prctl(uint64_t pages)
{
	struct perf_event_attr attr = faults();

	attr.disabled = 1;
	int fd = open_own(attr, -1);
	known_faults(pages);
	prctl(PR_TASK_PERF_EVENTS_ENABLE);
	known_faults(pages);
	prctl(PR_TASK_PERF_EVENTS_DISABLE);
	known_faults(pages);
	printf("%" PRIu64 "\n", word_of(fd, 0));
}

static volatile sig_atomic_t n_signals;

static void on_signal(int signal)
{
	(void)signal;
	n_signals++;
}

/* Prints the signals of an event that overflows at every tenth fault, and then those after its
 * close. */
static void take_signals(uint64_t pages)
{
	struct perf_event_attr attr = faults();

	attr.sample_period = 10;
	signal(SIGIO, on_signal);
	int fd = open_own(attr, -1);
	fcntl(fd, F_SETOWN, getpid());
	fcntl(fd, F_SETFL, O_ASYNC);
	known_faults(pages);
	close(fd);
	int before = n_signals;
	known_faults(pages);
	printf("%d %d\n", before, n_signals - before);
}

/* It runs itself again, to make faults, while a child holds an event that sends it signals. */
static void exec_with_signals(uint64_t period)
{
	struct perf_event_attr attr = faults();

	attr.sample_period = period;
	signal(SIGIO, on_signal);
	int fd = open_own(attr, -1);
	fcntl(fd, F_SETOWN, getpid());
	fcntl(fd, F_SETFL, O_ASYNC);
	fcntl(fd, F_SETFD, FD_CLOEXEC);
	if (fork() == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		_exit(pause());
	}
	execl("/proc/self/exe", "opens-events", "prctl", "1000", NULL);
}

/* Under a timer whose signals restart no call. */
static void reopen(uint64_t times)
{
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_signal }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 1000 }, { 0, 1000 } }, NULL);
	for (uint64_t i = 0; i < times; i++)
		close(open_own(faults(), -1));
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	puts("ok");
}

/* It tells pcd that it has closed each event, but keeps a copy. Prints how many it got. */
static void keep_copies(uint64_t most)
{
	struct perf_event_attr attr = faults();
	uint64_t count = 0;

	for (int fd; count < most && (fd = perf_event_open(&attr, 0, -1, -1, 0)) >= 0; count++)
		if (dup(fd) < 0 || close(fd) < 0)
			abort();
	printf("%" PRIu64 " %s\n", count, count < most ? errno_name(errno) : "ok");
	await_input();
}

static void hold(uint64_t count)
{
	for (uint64_t i = 0; i < count; i++)
		open_own(faults(), -1);
	await_input();
}

/* A member comes long after its leader, and after children have closed theirs. */
static void join_late(uint64_t pages)
{
	int leader = open_own(faults(), -1);

	pid_t child = fork();
	if (child == 0) {
		close(leader);
		close(open_own(faults(), -1));
		_exit(0);
	}
	waitpid(child, NULL, 0);
	await_input();

	int member = open_own(faults(), leader);
	ioctl(leader, PERF_EVENT_IOC_DISABLE, 0);
	ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
	known_faults(pages);
	printf("%" PRIu64 "\n", word_of(member, 0));
}

/* It closes every descriptor, the library's too, and then counts again. */
static void close_all(uint64_t pages)
{
	open_own(faults(), -1);
	for (int fd = 3; fd < 4096; fd++)
		close(fd);
	open_own(faults(), -1);
	pc_close_from(3);
	count_group(pages);
}

/* As perf does: it runs into its limit on open files, raises that, and goes on with its group. */
static void raise_limit(uint64_t limit)
{
	struct perf_event_attr attr = faults();
	struct rlimit before;
	int leader = open_own(attr, -1);

	getrlimit(RLIMIT_NOFILE, &before);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit, before.rlim_max });
	while (perf_event_open(&attr, 0, -1, leader, 0) >= 0)
		continue;
	puts(errno_name(errno));
	setrlimit(RLIMIT_NOFILE, &before);
	open_own(attr, leader);
}

static void *count_own_faults(void *pages)
{
	for (int round = 0; round < 20; round++) {
		int fd = open_own(faults(), -1);

		known_faults((uintptr_t)pages);
		if (word_of(fd, 0) - (uintptr_t)pages > 20)
			abort();
		close(fd);
	}
	return NULL;
}

static void count_in_threads(uint64_t pages)
{
	pthread_t threads[16];

	for (size_t i = 0; i < PC_LENGTH(threads); i++)
		// NOLINTNEXTLINE(performance-no-int-to-ptr)
		pthread_create(&threads[i], NULL, count_own_faults, (void *)(uintptr_t)pages);
	for (size_t i = 0; i < PC_LENGTH(threads); i++)
		pthread_join(threads[i], NULL);
	puts("ok");
}

enum {
	INHERITS = 1,
	READS_GROUP = 2,
	READS_TIMES = 4,
	ON_ONE_CPU = 8,
	IS_CROWDED = 16,
	IS_LEFT_OPEN = 32,
	IS_LONG = 64,
};

/* The number says how it asks for a pinned count of its instructions, which it prints. */
static void count_pinned(uint64_t how)
{
	struct perf_event_attr attr = user_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);

	attr.pinned = attr.disabled = 1;
	attr.inherit = how & INHERITS;
	attr.read_format = how & READS_GROUP ? PERF_FORMAT_GROUP : 0;
	if (how & READS_TIMES)
		attr.read_format |= PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;

	int fd = open_or_exit(attr, 0, how & ON_ONE_CPU ? sched_getcpu() : -1, -1);
	for (int i = 0; (how & IS_CROWDED) && i < 20; i++)
		open_own(user_event(attr.type, attr.config), -1);
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	known_loop(how & IS_LONG ? 100000000 : 10000000);
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	printf("%" PRIu64 "\n", word_of(fd, how & READS_GROUP ? (how & READS_TIMES ? 3 : 1) : 0));
	if (!(how & IS_LEFT_OPEN))
		close(fd);
}

/* A pinned event for one CPU, which runs from its open on, while the thread stays on another. */
static void count_elsewhere(uint64_t cpu)
{
	struct perf_event_attr attr = faults();

	attr.pinned = 1;
	int fd = open_or_exit(attr, 0, (int)cpu, -1);
	known_faults(100);
	printf("%" PRIu64 "\n", word_of(fd, 0));
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(uint64_t number);
	} modes[] = {
		{ "group", count_group },
		{ "prctl", switch_by_prctl },
		{ "signals", take_signals },
		{ "reopen", reopen },
		{ "copies", keep_copies },
		{ "hold", hold },
		{ "late", join_late },
		{ "close-all", close_all },
		{ "threads", count_in_threads },
		{ "pinned", count_pinned },
		{ "limit", raise_limit },
		{ "exec", exec_with_signals },
		{ "elsewhere", count_elsewhere },
	};

	setvbuf(stdout, NULL, _IOLBF, 0);
	for (size_t i = 0; argc == 3 && i < PC_LENGTH(modes); i++) {
		if (strcmp(argv[1], modes[i].name) == 0) {
			modes[i].run(strtoull(argv[2], NULL, 10));
			return 0;
		}
	}
	return 2;
}
