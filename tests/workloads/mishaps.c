/* Steps that do to a marked program what the library must put up with. */
#include <err.h>
#include <fcntl.h>
#include <pcclient.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "proto/base.h"
#include "proto/close_range.h"
#include "tests/workloads/known.h"
#include "tests/workloads/steps.h"

static sigjmp_buf landing;
static volatile sig_atomic_t n_handled;

static void jump_away(int signal)
{
	siglongjmp(landing, signal);
}

static void mark_in_handler(int signal)
{
	(void)signal;
	pc_region_begin("handler");
	pc_region_end("handler");
	n_handled++;
}

/* Most of its time is inside the library. */
static void mark_until_handled(void (*handler)(int), int times)
{
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = handler }, NULL);
	for (n_handled = 0; n_handled < times;) {
		int before = n_handled;

		ualarm(300, 0);
		while (n_handled == before) {
			pc_region_begin("hot");
			pc_region_end("hot");
		}
	}
}

static char **jump(char **rest)
{
	if (!sigsetjmp(landing, true))
		mark_until_handled(jump_away, 1);
	return rest;
}

static char **interrupt(char **rest)
{
	mark_until_handled(mark_in_handler, (int)number(*rest));
	return rest + 1;
}

static volatile sig_atomic_t may_jump;

static void jump_if_allowed(int signal)
{
	if (!may_jump)
		return;
	may_jump = false;
	siglongjmp(landing, signal);
}

static void touch_pages(volatile char *pages, size_t count)
{
	size_t size = (size_t)getpagesize();

	madvise((void *)pages, count * size, MADV_DONTNEED);
	for (size_t i = 0; i < count; i++)
		pages[i * size] = 1;
}

static char **jump_from_ends(char **rest)
{
	static char *pages;
	static uint64_t round;

	pages = aligned_alloc((size_t)getpagesize(), 10 * (size_t)getpagesize());
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = jump_if_allowed }, NULL);
	ualarm(47, 47);
	for (round = 0; round < number(*rest); round++) {
		pc_region_begin("ten");
		touch_pages(pages, 10);
		if (!sigsetjmp(landing, true))
			may_jump = round > 10;
		pc_region_end("ten");
		may_jump = false;
		pc_region_begin("one");
		touch_pages(pages, 1);
		pc_region_end("one");
	}
	ualarm(0, 0);
	free(pages);
	return rest + 1;
}

static int64_t sleep_in_callback(void *sleeps)
{
	if (*(volatile bool *)sleeps)
		usleep(1);
	return 0;
}

static char **sleep_in_counter(char **rest)
{
	static volatile bool sleeps;

	pc_counter_publish_callback("sleeps", sleep_in_callback, (void *)&sleeps, NULL);
	for (int round = 0; round < 50; round++) {
		pc_region_begin("busy");
		known_loop(5000000);
		sleeps = true;
		pc_region_end("busy");
		sleeps = false;
		pc_region_begin("sleep");
		usleep(1000);
		pc_region_end("sleep");
	}
	return rest;
}

static struct pc_counter *counter;

static int64_t jump_from_callback(void *data)
{
	if (*(volatile bool *)data)
		siglongjmp(landing, 1);
	return 0;
}

static char **jump_from_counter(char **rest)
{
	static volatile bool jumps;

	pc_counter_publish_callback("jumps", jump_from_callback, (void *)&jumps, &counter);
	jumps = true;
	if (!sigsetjmp(landing, true))
		pc_region_begin("hot");
	jumps = false;
	pc_counter_withdraw(counter);
	return rest;
}

static void *exit_process(void *unused)
{
	exit(0);
	return unused;
}

static char **exit_on_small_stack(char **rest)
{
	pthread_attr_t attributes;
	pthread_t id;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 24 << 10);
	if (pthread_create(&id, &attributes, exit_process, NULL) == 0)
		pthread_join(id, NULL);
	return rest;
}

static char **close_all(char **rest)
{
	pc_close_from(STDERR_FILENO + 1);
	return rest;
}

enum {
	TAKEN_MAX = 1200,
};

static const char bait[] =
	"the program's own data, which is longer than any group's counts........";
static bool is_taken[TAKEN_MAX];

/* Puts one pipe, which holds the bait, under the numbers that are open, or else under all the free.
 */
static char **take_numbers(char **rest)
{
	bool wants_open = strcmp(*rest, "open") == 0;
	int ends[2];

	if (pipe(ends) < 0 || write(ends[1], bait, sizeof(bait)) < 0)
		abort();
	for (int fd = ends[1] + 1; fd < TAKEN_MAX; fd++)
		if ((fcntl(fd, F_GETFD) >= 0) == wants_open)
			is_taken[fd] = dup2(ends[0], fd) == fd;
	return rest + 1;
}

static char **check_numbers(char **rest)
{
	int n_taken = 0;

	for (int fd = 0, unread = 0; fd < TAKEN_MAX; n_taken += is_taken[fd++])
		if (is_taken[fd] && (ioctl(fd, FIONREAD, &unread) < 0 || unread != sizeof(bait)))
			errx(1, "descriptor %d was closed, read or written", fd);
	printf("%d intact\n", n_taken);
	fflush(stdout);
	return rest;
}

const struct step *rare_steps(void)
{
	static const struct step steps[] = {
		{ "jump", jump },           /* out of a signal handler, from a loop of regions */
		{ "interrupt", interrupt }, /* N times: such a loop, with a region in the handler */
		{ "jump-from-counter",
		  jump_from_counter }, /* app::jumps, which it then withdraws */
		{ "jump-from-ends",
		  jump_from_ends }, /* N rounds of regions with ten faults and one */
		{ "sleep-in-counter", sleep_in_counter }, /* app::sleeps, as a busy region ends */
		{ "exit-on-small-stack", exit_on_small_stack },
		{ "close-all", close_all },
		{ "take-numbers", take_numbers },   /* open or free */
		{ "check-numbers", check_numbers }, /* that those are untouched */
		{ 0 },
	};

	return steps;
}
