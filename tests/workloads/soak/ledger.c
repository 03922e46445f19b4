#include "tests/workloads/soak/ledger.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "tests/workloads/known.h"

enum {
	FEWEST_PAGES = 32,
};

static pthread_rwlock_t descriptors;
static pthread_mutex_t writing;
static _Atomic uint64_t work_begun, work_done;
static _Atomic unsigned closings, forks;

static _Thread_local uint64_t sequence, own_work;
static _Thread_local unsigned holds, jumps;

void choose_from(uint64_t seed)
{
	sequence = seed * UINT64_C(0x9e3779b97f4a7c15);
}

/* A linear congruential generator, whose low bits are poor. */
unsigned choose(unsigned limit)
{
	sequence = sequence * UINT64_C(6364136223846793005) + 1;
	return (unsigned)(sequence >> 33) % limit;
}

void ledger_start_process(void)
{
	descriptors = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
	writing = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	holds = 0;
	work_begun = work_done = 0;
}

void descriptors_hold(void)
{
	if (holds++ == 0)
		pthread_rwlock_rdlock(&descriptors);
}

void descriptors_hold_alone(void)
{
	REQUIRE(holds++ == 0);
	pthread_rwlock_wrlock(&descriptors);
}

void descriptors_release(void)
{
	if (--holds == 0)
		pthread_rwlock_unlock(&descriptors);
}

/* The file is opened for each line, since no descriptor of this program lasts for long. */
static void append(const char *kind, const char *keys)
{
	char line[2048];
	int size =
		snprintf(line, sizeof(line), "{\"kind\": \"%s\", \"pid\": %d, \"tid\": %d, %s}\n",
	                 kind, getpid(), gettid(), keys);
	PC_AUTO(close) int fd = open("ledger", O_WRONLY | O_APPEND | O_CREAT, 0644);

	if (write(fd, line, (size_t)size) != size)
		broken("cannot write the ledger: %m");
}

static void lock(void)
{
	descriptors_hold();
	pthread_mutex_lock(&writing);
}

static void unlock(void)
{
	pthread_mutex_unlock(&writing);
	descriptors_release();
}

void ledger_write(const char *kind, const char *format, ...)
{
	char keys[1900];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(keys, sizeof(keys), format, arguments);
	va_end(arguments);
	lock();
	append(kind, keys);
	unlock();
}

void ledger_print(void)
{
	unsigned number = choose(1000000);

	lock();
	REQUIRE(dprintf(STDOUT_FILENO, "%u\n", number) > 0);
	append("print", phrase("\"text\": \"%u\"", number).text);
	unlock();
}

void ledger_close(const char *how)
{
	lock();
	append("exit", phrase("\"how\": \"%s\", \"work\": %" PRIu64, how, work_done).text);
}

void broken(const char *format, ...)
{
	char text[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	dprintf(STDERR_FILENO, "soak: thread %d of %d: %s\n", gettid(), getpid(), text);
	abort();
}

void work(void)
{
	unsigned pages = FEWEST_PAGES + choose(64);

	work_begun += pages;
	known_faults(pages);
	work_done += pages;
	own_work += pages;
}

/* For faults that were taken some other way. Other threads' bounds do without them. */
void note_work(unsigned pages)
{
	own_work += pages;
}

void note_closing(void)
{
	closings++;
}

void note_jump(void)
{
	jumps++;
}

void note_fork(void)
{
	forks++;
}

static long faults_of(enum reach reach)
{
	struct rusage usage;

	REQUIRE(getrusage(reach == REACH_THREAD ? RUSAGE_THREAD : RUSAGE_SELF, &usage) == 0);
	return usage.ru_minflt + usage.ru_majflt;
}

struct bounds bounds_before_begin(enum reach reach)
{
	return (struct bounds){ .reach = reach,
		                .faults_before = faults_of(reach),
		                .upsets_before = closings + jumps,
		                .forks_before = forks };
}

void bounds_after_begin(struct bounds *bounds)
{
	bounds->own_work_before = own_work;
	bounds->work_begun_before = work_begun;
}

/* Of the other threads' work, what was under way at either end may be missing. */
void bounds_before_end(struct bounds *bounds)
{
	uint64_t done = work_done;

	bounds->low = own_work - bounds->own_work_before;
	if (bounds->reach != REACH_THREAD && done > bounds->work_begun_before)
		bounds->low = MAX(bounds->low, done - bounds->work_begun_before);
}

struct phrase bounds_after_end(const struct bounds *bounds)
{
	long high = faults_of(bounds->reach) - bounds->faults_before;
	bool has_children = bounds->reach == REACH_CHILDREN && forks != bounds->forks_before;

	return phrase("\"low\": %" PRIu64 ", \"high\": %s, \"upset\": %s", bounds->low,
	              has_children ? "Infinity" : phrase("%ld", high).text,
	              closings + jumps != bounds->upsets_before ? "true" : "false");
}
