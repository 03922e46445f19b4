/* Work whose profile is known. Usage: sampled STEP..., from the list in take_step(). */
#include <dlfcn.h>
#include <fcntl.h>
#include <gperftools/profiler.h>
#include <pcclient.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

#include "proto/base.h"

#define APART __attribute__((noinline, visibility("default")))

enum {
	THREADS = 4,
	ROUNDS = 20,
	DEEP_FRAMES = 120,
};

void heavy(uint64_t turns), light(uint64_t turns);
void *worker(void *turns);

static struct pc_profile *profile;
static atomic_bool is_over;

static void must(bool has_worked, const char *what)
{
	if (!has_worked) {
		fprintf(stderr, "sampled: %s failed: %s\n", what, pc_last_error());
		exit(EXIT_FAILURE);
	}
}

/* Aligned alike, so that a turn costs both the same. The calls give each a frame. */
#define DEFINE_LOOP(name)                                            \
	APART __attribute__((aligned(64))) void name(uint64_t turns) \
	{                                                            \
		getpid();                                            \
		for (uint64_t product = 3; turns; turns--) {         \
			product *= product;                          \
			__asm__ volatile("" : "+r"(product));        \
		}                                                    \
		getpid();                                            \
	}

DEFINE_LOOP(heavy)
DEFINE_LOOP(light)

APART void *worker(void *turns)
{
	for (int round = 0; round < ROUNDS; round++) {
		heavy(3 * *(uint64_t *)turns / ROUNDS);
		light(*(uint64_t *)turns / ROUNDS);
	}
	return NULL;
}

static void split(const char *argument)
{
	uint64_t turns = strtoull(argument, NULL, 10);
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		must(pthread_create(&threads[i], NULL, worker, &turns) == 0, "a thread");
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void *contend(void *unused)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	for (int i = 0; i < 100; i++) {
		pthread_mutex_lock(&lock);
		light(100);
		pthread_mutex_unlock(&lock);
	}
	return unused;
}

static void *breed(void *unused)
{
	while (!is_over) {
		pthread_t child;

		must(pthread_create(&child, NULL, contend, NULL) == 0, "a thread");
		contend(NULL);
		must(nanosleep(&(struct timespec){ .tv_nsec = 100000 }, NULL) == 0, "a sleep");
		pthread_join(child, NULL);
	}
	return unused;
}

static void start(const char *path)
{
	struct pc_profile_options options = { .size = sizeof(options),
		                              .path = *path ? path : NULL };

	must(pc_profile_start(&options, &profile) == 0, "a start");
}

static void *stop(void *unused)
{
	must(pc_profile_stop(profile) == 0, "a stop");
	pc_profile_free(profile);
	return unused;
}

/* Each profile is stopped by another thread than started it. */
static void churn(const char *count)
{
	pthread_t breeders[2], stopper;

	for (size_t i = 0; i < PC_LENGTH(breeders); i++)
		must(pthread_create(&breeders[i], NULL, breed, NULL) == 0, "a thread");
	for (long left = strtol(count, NULL, 10); left; left--) {
		start("/dev/null");
		must(pthread_create(&stopper, NULL, stop, NULL) == 0, "a thread");
		pthread_join(stopper, NULL);
	}
	is_over = true;
	for (size_t i = 0; i < PC_LENGTH(breeders); i++)
		pthread_join(breeders[i], NULL);
}

static void use_plugin(const char *path)
{
	void *plugin = dlopen(path, RTLD_NOW);
	void (*run)(void) = plugin ? (void (*)(void))dlsym(plugin, "run") : NULL;

	must(run, path);
	run();
	dlclose(plugin);
}

static void time_loop(const char *turns)
{
	uint64_t start_ns = pc_now_ns();

	heavy(strtoull(turns, NULL, 10));
	printf("%f\n", (double)(pc_now_ns() - start_ns) / 1e9);
}

static void await(const char *path)
{
	while (access(path, F_OK) < 0)
		usleep(5000);
}

// NOLINTNEXTLINE(misc-no-recursion): the frames are the point
__attribute__((noinline)) static void spend_a_second_below(int frames)
{
	struct timespec used = { 0 };

	if (frames)
		spend_a_second_below(frames - 1);
	while (!used.tv_sec) {
		heavy(1000000);
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	}
}

static void *dive(void *path)
{
	await(path);
	spend_a_second_below(DEEP_FRAMES);
	return NULL;
}

/* Once the path exists, the main thread is gone and another makes huge samples. */
static void leave_a_diver(const char *path)
{
	pthread_t diver;

	must(pthread_create(&diver, NULL, dive, (void *)path) == 0, "a thread");
	await(path);
	pthread_exit(NULL);
}

static void stop_on_small_stack(void)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 128 << 10);
	must(pthread_create(&thread, &attributes, stop, NULL) == 0, "a thread");
	pthread_join(thread, NULL);
}

static void take_step(const char *step, const char *argument)
{
	if (strcmp(step, "split") == 0)
		split(argument);
	else if (strcmp(step, "churn") == 0)
		churn(argument);
	else if (strcmp(step, "plugin") == 0)
		use_plugin(argument);
	else if (strcmp(step, "time") == 0)
		time_loop(argument);
	else if (strcmp(step, "await") == 0)
		await(argument);
	else if (strcmp(step, "touch") == 0)
		must(close(creat(argument, 0644)) == 0, step);
	else if (strcmp(step, "chdir") == 0)
		must(chdir(argument) == 0, step);
	else if (strcmp(step, "become") == 0)
		must(setuid((uid_t)strtoul(argument, NULL, 10)) == 0, step);
	else if (strcmp(step, "dive") == 0)
		leave_a_diver(argument);
	else if (strcmp(step, "start") == 0)
		start(argument);
	else if (strcmp(step, "flush-to") == 0)
		must(pc_profile_flush(profile) == 0 && rename("live", argument) == 0, step);
	else if (strcmp(step, "stop") == 0)
		stop(NULL);
	else if (strcmp(step, "stop-on-small-stack") == 0)
		stop_on_small_stack();
	else if (strcmp(step, "gperftools") == 0)
		must(ProfilerStart(argument), step);
	else if (strcmp(step, "gperftools-flush") == 0)
		ProfilerFlush();
	else if (strcmp(step, "raise") == 0)
		raise((int)strtol(argument, NULL, 10));
	else
		must(false, step);
}

/* Each step has one argument, even if that is ignored. */
int main(int argc, char **argv)
{
	for (int i = 1; i + 1 < argc; i += 2)
		take_step(argv[i], argv[i + 1]);
	return 0;
}
