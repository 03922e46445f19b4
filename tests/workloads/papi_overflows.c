/*
 * A PAPI program that counts work of known size, with overflows or a profile if it is asked to. It
 * is built against both PAPI itself and the layer.
 *
 * Usage: papi-overflows count|overflow|threads|short-runs|blocked|profile EVENT SIZE THRESHOLD
 * SIZE is in page faults for perf::PAGE-FAULTS, and otherwise in turns of a loop.
 */
#include <papi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "tests/workloads/known.h"

#define APART(name) __attribute__((noinline, section("in_" #name))) static void name(uint64_t size)

extern char __start_in_heavy[], __stop_in_heavy[], __start_in_light[], __stop_in_light[];

static const char *event;
static uint64_t whole_size;
static int threshold;
static bool makes_faults;

static _Thread_local int own_set = PAPI_NULL;
static _Thread_local long n_overflows, n_in_heavy, n_strange;

static void must(int result, const char *what)
{
	if (result != PAPI_OK) {
		printf("%s: %s\n", what, PAPI_strerror(result));
		exit(EXIT_FAILURE);
	}
}

static inline __attribute__((always_inline)) void work(uint64_t size)
{
	size_t page_size = (size_t)getpagesize();
	volatile char *pages = makes_faults ? fresh_pages(size) : NULL;

	for (size_t i = 0; pages && i < size; i++)
		pages[i * page_size] = 1;
	if (!pages)
		known_loop(size);
}

APART(heavy)
{
	work(3 * size);
}

APART(light)
{
	work(size);
}

static void on_overflow(int set, void *address, long long vector, void *context)
{
	int indexes[2] = { -1 }, count = 2;

	n_overflows++;
	n_in_heavy += (char *)address >= __start_in_heavy && (char *)address < __stop_in_heavy;
	n_strange += set != own_set || !context ||
	             PAPI_get_overflow_event_index(set, vector, indexes, &count) != PAPI_OK ||
	             count != 1 || indexes[0] != 0;
}

static int make_set(void)
{
	int code = 0;

	must(PAPI_create_eventset(&own_set), "PAPI_create_eventset");
	must(PAPI_event_name_to_code(event, &code), event);
	must(PAPI_add_event(own_set, code), "PAPI_add_event");
	return code;
}

static long long measure(void)
{
	long long count = 0;

	must(PAPI_start(own_set), "PAPI_start");
	heavy(whole_size / 4);
	light(whole_size / 4);
	must(PAPI_stop(own_set, &count), "PAPI_stop");
	return count;
}

/* Prints the count, the overflows, those in heavy(), and those that were wrong or came too late. */
static void *overflow(void *unused)
{
	int code = make_set();

	must(PAPI_overflow(own_set, code, threshold, 0, on_overflow), "PAPI_overflow");
	long long count = measure();
	long in_time = n_overflows;

	light(whole_size / 4);
	must(PAPI_overflow(own_set, code, 0, 0, on_overflow), "PAPI_overflow");
	measure();
	printf("%lld %ld %ld %ld\n", count, in_time, n_in_heavy, n_strange + n_overflows - in_time);
	return unused;
}

/* No run reaches the threshold. A forked child stops and frees its copy of the set meanwhile. */
static void overflow_in_short_runs(void)
{
	int code = make_set();

	must(PAPI_overflow(own_set, code, threshold, 0, on_overflow), "PAPI_overflow");
	for (uint64_t run = 0; run < whole_size / 4; run++) {
		must(PAPI_start(own_set), "PAPI_start");
		if (run == 10 && fork() == 0) {
			PAPI_shutdown();
			_exit(0);
		}
		wait(NULL);
		light(4);
		must(PAPI_stop(own_set, NULL), "PAPI_stop");
	}
	printf("%ld\n", n_overflows);
}

/* Two runs with the signal blocked. Prints how many signals were then waiting. */
static void overflow_while_blocked(void)
{
	int code = make_set(), n_waiting = 0;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, PAPI_get_component_info(0)->hardware_intr_sig);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	must(PAPI_overflow(own_set, code, threshold, 0, on_overflow), "PAPI_overflow");
	measure();
	must(PAPI_start(own_set), "PAPI_start");
	light(whole_size);
	while (sigtimedwait(&signals, NULL, &(struct timespec){ 0 }) > 0)
		n_waiting++;
	printf("%d\n", n_waiting);
}

static void overflow_in_threads(void)
{
	pthread_t threads[3];

	must(PAPI_thread_init(pthread_self), "PAPI_thread_init");
	for (size_t i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, overflow, NULL);
	for (size_t i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
}

/* Prints the count, and the samples in heavy() and in light(). */
static void profile(void)
{
	static unsigned short buckets[2][1024];
	PAPI_sprofil_t ranges[] = {
		{ buckets[0], (unsigned)(__stop_in_heavy - __start_in_heavy), __start_in_heavy,
		  65536 },
		{ buckets[1], (unsigned)(__stop_in_light - __start_in_light), __start_in_light,
		  65536 },
	};
	long sums[2] = { 0 };
	int code = make_set();

	must(PAPI_sprofil(ranges, 2, own_set, code, threshold, PAPI_PROFIL_POSIX), "PAPI_sprofil");
	long long count = measure();
	for (size_t i = 0; i < 2048; i++)
		sums[i / 1024] += buckets[i / 1024][i % 1024];
	printf("%lld %ld %ld\n", count, sums[0], sums[1]);
}

int main(int argc, char **argv)
{
	if (argc != 5 || PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT)
		return 2;
	event = argv[2];
	makes_faults = strcmp(event, "perf::PAGE-FAULTS") == 0;
	whole_size = strtoull(argv[3], NULL, 10);
	threshold = (int)strtol(argv[4], NULL, 10);

	if (strcmp(argv[1], "overflow") == 0) {
		overflow(NULL);
	} else if (strcmp(argv[1], "threads") == 0) {
		overflow_in_threads();
	} else if (strcmp(argv[1], "short-runs") == 0) {
		overflow_in_short_runs();
	} else if (strcmp(argv[1], "blocked") == 0) {
		overflow_while_blocked();
	} else if (strcmp(argv[1], "profile") == 0) {
		profile();
	} else {
		make_set();
		printf("%lld\n", measure());
	}
	return 0;
}
