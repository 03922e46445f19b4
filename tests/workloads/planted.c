/*
 * Programs with one known cause of slowness each, for "pcctl analyze" to find. Work is measured in
 * CPU time, so it is the same on any machine and under any load.
 *
 * Usage: planted STEP...
 *   serial MS            the main thread works alone
 *   sleep MS
 *   openmp MS,MS...      a parallel region, with a thread for each amount of work
 *   threads MS,MS...     the same with POSIX threads; the main thread only waits
 *   team MS,MS...        the same, but the main thread does the first amount
 *   turns MS             two threads of a team, which take turns at working for 5 ms
 *   logger MS            a thread that runs other code meanwhile
 *   ranks MS,MS...       each MPI rank does its amount, and then waits at a barrier
 *   messages MS          the ranks do nothing but reduce one number
 *   faults MS            maps, touches and unmaps memory
 */
#include <omp.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

enum {
	THREADS_MAX = 64,
};

struct amounts {
	int count;
	long ms[THREADS_MAX];
};

static long cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

__attribute__((noinline)) static void *compute(void *ms)
{
	for (long end = cpu_ms() + *(long *)ms; cpu_ms() < end;)
		for (volatile int i = 0; i < 100000; i++)
			continue;
	return NULL;
}

__attribute__((noinline)) static void *write_log(void *ms)
{
	for (long end = cpu_ms() + *(long *)ms; cpu_ms() < end; usleep(2000))
		for (volatile int i = 200000; i; i--)
			continue;
	return NULL;
}

static void run_threads(struct amounts *amounts, int first)
{
	pthread_t threads[THREADS_MAX] = { 0 };

	for (int i = first; i < amounts->count; i++)
		pthread_create(&threads[i], NULL, compute, &amounts->ms[i]);
	if (first)
		compute(amounts->ms);
	for (int i = first; i < amounts->count; i++)
		pthread_join(threads[i], NULL);
}

static void run_openmp(struct amounts *amounts)
{
#pragma omp parallel num_threads(amounts->count)
	compute(&amounts->ms[omp_get_thread_num()]);
}

static void take_turns(long ms)
{
	for (long turn = 0; turn < ms / 5; turn++)
		run_openmp(&(struct amounts){ 2, { 5 * (turn % 2), 5 * (1 - turn % 2) } });
}

static void take_faults(long ms)
{
	const size_t size = 1 << 20;

	for (long end = cpu_ms() + ms; cpu_ms() < end;) {
		char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		                    -1, 0);

		for (size_t i = 0; i < size; i += 4096)
			memory[i] = 1;
		munmap(memory, size);
	}
}

#ifdef WITH_MPI
static void run_ranks(struct amounts *amounts)
{
	int rank;

	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	compute(&amounts->ms[rank % THREADS_MAX]);
	MPI_Barrier(MPI_COMM_WORLD);
}

static void exchange_messages(long ms)
{
	for (long start = cpu_ms(), spent = 0; spent < ms;) {
		long own = cpu_ms() - start;

		for (int i = 0; i < 100; i++)
			MPI_Allreduce(&own, &spent, 1, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
	}
}
#endif

static void run_step(const char *name, char *list)
{
	static long logger_ms;
	struct amounts amounts = { 0 };

	for (char *word; amounts.count < THREADS_MAX && (word = strsep(&list, ","));)
		amounts.ms[amounts.count++] = strtol(word, NULL, 10);

	if (strcmp(name, "serial") == 0)
		compute(amounts.ms);
	else if (strcmp(name, "sleep") == 0)
		usleep((useconds_t)*amounts.ms * 1000);
	else if (strcmp(name, "openmp") == 0)
		run_openmp(&amounts);
	else if (strcmp(name, "threads") == 0 || strcmp(name, "team") == 0)
		run_threads(&amounts, strcmp(name, "team") == 0);
	else if (strcmp(name, "logger") == 0 && (logger_ms = *amounts.ms))
		pthread_create(&(pthread_t){ 0 }, NULL, write_log, &logger_ms);
	else if (strcmp(name, "turns") == 0)
		take_turns(*amounts.ms);
	else if (strcmp(name, "faults") == 0)
		take_faults(*amounts.ms);
#ifdef WITH_MPI
	else if (strcmp(name, "ranks") == 0)
		run_ranks(&amounts);
	else if (strcmp(name, "messages") == 0)
		exchange_messages(*amounts.ms);
#endif
	else
		abort();
}

int main(int argc, char **argv)
{
#ifdef WITH_MPI
	MPI_Init(&argc, &argv);
#endif
	for (int i = 1; i + 1 < argc; i += 2)
		run_step(argv[i], argv[i + 1]);
#ifdef WITH_MPI
	MPI_Finalize();
#endif
	return 0;
}
