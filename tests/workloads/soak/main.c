/*
 * Usage: soak SEED ROUNDS
 *
 * A clumsy program: it measures work in every way that the library offers, and meanwhile starts and
 * cancels threads, forks, jumps, closes descriptors and exits. The seed fixes what each thread
 * does, but not how the threads interleave.
 *
 * It makes the file "ready" once it counts, and goes on until the file "calm" says that the daemon
 * is back for good. It then runs for ROUNDS more. tests/e2e/soak_check.py checks its ledger.
 */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "tests/workloads/soak/ledger.h"
#include "tests/workloads/soak/measure.h"
#include "tests/workloads/soak/own_files.h"

enum {
	NESTING_MAX = 4,
	TEAM_MAX = 3,
	GENERATIONS = 3,
	RECOVERY_TRIES = 600,
	RECOVERY_PAUSE_US = 50000,
	RETRY_PAUSE_US = 300000,
};

struct thread_start {
	unsigned seed, nesting;
	struct pc_session *session; /* if it has one, the thread reads it until it is cancelled */
};

static unsigned generation;
static atomic_bool is_exiting;
/* Its exit() may then run no destructor, since libc believes that they have run already. */
static bool was_forked_during_exit;
static pthread_key_t exit_key;
static _Thread_local unsigned nesting;

static void act(void);

static void body(void)
{
	work();
	nesting++;
	for (unsigned left = nesting < NESTING_MAX ? choose(4) : 0; left; left--)
		act();
	nesting--;
}

/* The library's destructors use descriptors too, so the lock is held until the last round. */
static void release_after_destructors(void *value)
{
	static _Thread_local unsigned rounds;

	if (++rounds < PTHREAD_DESTRUCTOR_ITERATIONS)
		pthread_setspecific(exit_key, value);
	else
		descriptors_release();
}

static void leave_thread(void *unused)
{
	(void)unused;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	measure_leave_thread();
	descriptors_hold();
	pthread_setspecific(exit_key, &exit_key);
}

static void *run_thread(void *data)
{
	const struct thread_start *start = data;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	choose_from(start->seed);
	nesting = start->nesting;

	pthread_cleanup_push(leave_thread, NULL);
	do {
		if (start->session)
			read_lent_session(start->session);
		measure_region(NULL, body);
		allow_cancellation();
	} while (start->session);
	pthread_cleanup_pop(true);
	return NULL;
}

static pthread_t start_thread(struct thread_start *start, struct pc_session *session)
{
	pthread_t thread;

	*start = (struct thread_start){ choose(INT_MAX), nesting, session };
	REQUIRE((errno = pthread_create(&thread, NULL, run_thread, start)) == 0);
	return thread;
}

static void run_team(void)
{
	struct thread_start starts[TEAM_MAX];
	pthread_t threads[TEAM_MAX];
	unsigned size = 1 + choose(TEAM_MAX);

	for (unsigned i = 0; i < size; i++)
		threads[i] = start_thread(&starts[i], NULL);
	work();
	for (unsigned i = 0; i < size; i++)
		pthread_join(threads[i], NULL);
}

static void cancel_reader(struct pc_session *session)
{
	struct thread_start start;
	pthread_t thread = start_thread(&start, session);
	void *result = NULL;

	usleep(choose(2000));
	pthread_cancel(thread);
	REQUIRE(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
	ledger_write("cancelled", "\"seed\": %u", start.seed);
}

/* Returns only if another thread is exiting already. */
static void exit_somehow(void)
{
	static const char *const ways[] = { "exit", "exit", "_exit", "kill" };
	unsigned way = generation == 1 ? 0 : choose(PC_LENGTH(ways));

	if (atomic_exchange(&is_exiting, true))
		return;
	if (way <= 1 && was_forked_during_exit)
		way = 2;
	own_files_check();
	ledger_close(ways[way]);
	if (way <= 1)
		exit(0);
	if (way == 3)
		raise(SIGKILL);
	_exit(0);
}

static void check_status(pid_t child, int status)
{
	if (status != 0 && !(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL))
		broken("its child %d ended with status %#x", child, status);
}

static void start_process(unsigned seed)
{
	generation++;
	was_forked_during_exit |= atomic_exchange(&is_exiting, false);
	choose_from(seed);
	ledger_start_process();
	measure_start_process();
}

static void run_child(void)
{
	unsigned seed = choose(INT_MAX);
	int status = 0;

	/* The library has a handler that runs in the child. */
	descriptors_hold();
	note_fork();
	pid_t child = fork();
	REQUIRE(child >= 0);
	if (child == 0) {
		start_process(seed);
		own_files_check();
		nesting = NESTING_MAX - 3;
		measure_region(NULL, body);
		exit_somehow();
		for (;;)
			pause();
	}
	note_fork();
	descriptors_release();

	REQUIRE(waitpid(child, &status, 0) == child);
	check_status(child, status);
	own_files_check();
}

static void act(void)
{
	unsigned choice = choose(100);

	if (choice < 30)
		measure_region(NULL, body);
	else if (choice < 36)
		measure_region_without_end(body);
	else if (choice < 44 && gettid() == getpid())
		measure_phase(NULL, body);
	else if (choice < 54)
		measure_set(choose(3) ? PC_SCOPE_THREAD : PC_SCOPE_PROCESS, body);
	else if (choice < 60)
		measure_session(body);
	else if (choice < 68)
		measure_until_jump();
	else if (choice < 76)
		run_team();
	else if (choice < 80)
		measure_lent_session(cancel_reader);
	else if (choice < 85 && generation < GENERATIONS)
		run_child();
	else if (choice < 87)
		own_files_take_over(NULL);
	else if (choice < 88)
		measure_lent_set(own_files_take_over);
	else if (choice < 90 && generation > 1)
		exit_somehow();
	else if (choice < 94)
		allow_cancellation();
	else
		ledger_print();
}

/* Whatever has happened, counting has to come back, though it may take a moment. */
static void recover(void)
{
	for (unsigned tries = 0; !measure_set(PC_SCOPE_PROCESS, work); tries++) {
		if (tries == RECOVERY_TRIES)
			broken("it never counted again");
		usleep(RECOVERY_PAUSE_US);
	}
	/* Counters that have just failed to open are not tried again at once. */
	usleep(RETRY_PAUSE_US);
	ledger_write("recovered", "\"generation\": %u", generation);
}

static void run_rounds(unsigned long rounds)
{
	measure_region("first", work);
	REQUIRE(close(creat("ready", 0644)) == 0);

	while (access("calm", F_OK) < 0) {
		act();
		own_files_check();
	}
	recover();
	while (rounds--) {
		act();
		own_files_check();
	}
	exit_somehow();
}

/* This process calls no library. It waits for all the others, orphans too, and adds them up. */
int main(int argc, char **argv)
{
	struct rusage own, others;
	int status = 0;

	REQUIRE(argc == 3);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	ledger_start_process();
	REQUIRE(prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0);
	REQUIRE(pthread_key_create(&exit_key, release_after_destructors) == 0);

	pid_t first = fork();
	REQUIRE(first >= 0);
	if (first == 0) {
		start_process(strtoul(argv[1], NULL, 10));
		run_rounds(strtoul(argv[2], NULL, 10));
	}
	for (pid_t child; (child = wait(&status)) > 0;)
		check_status(child, status);

	REQUIRE(getrusage(RUSAGE_SELF, &own) == 0 && getrusage(RUSAGE_CHILDREN, &others) == 0);
	ledger_write("total", "\"high\": %ld",
	             own.ru_minflt + own.ru_majflt + others.ru_minflt + others.ru_majflt);
	return 0;
}
