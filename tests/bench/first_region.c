/*
 * bench-first-region THREADS: a barrier releases that many threads, and each times its first
 * pc_region_begin(). Prints, in microseconds: the median, the slowest, the time until all are
 * through, and a thread's mean CPU time in that call. It then waits for its stdin to close, with
 * all threads alive, so that the daemon's CPU time can be taken without their exits.
 */
#include <pcclient.h>
#include <pthread.h>
#include <sys/param.h>

#include "proto/base.h"

struct member {
	pthread_t thread;
	uint64_t start_ns, took_ns, cpu_ns;
};

static pthread_barrier_t released, through, dismissed;

static uint64_t thread_cpu_ns(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return pc_timespec_ns(used);
}

static void *run(void *data)
{
	struct member *member = data;

	pthread_barrier_wait(&released);
	uint64_t cpu_ns = thread_cpu_ns();
	member->start_ns = pc_now_ns();
	int r = pc_region_begin("first");
	member->took_ns = pc_now_ns() - member->start_ns;
	member->cpu_ns = thread_cpu_ns() - cpu_ns;

	if (r < 0 || pc_region_end("first") < 0) {
		fprintf(stderr, "%s\n", pc_last_error());
		_exit(EXIT_FAILURE);
	}
	pthread_barrier_wait(&through);
	pthread_barrier_wait(&dismissed);
	return NULL;
}

static int by_time_taken(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return (a->took_ns > b->took_ns) - (a->took_ns < b->took_ns);
}

static void print_times(struct member *team, size_t count)
{
	uint64_t first_ns = UINT64_MAX, last_ns = 0, cpu_ns = 0;

	for (const struct member *member = team; member < team + count; member++) {
		first_ns = MIN(first_ns, member->start_ns);
		last_ns = MAX(last_ns, member->start_ns + member->took_ns);
		cpu_ns += member->cpu_ns;
	}
	qsort(team, count, sizeof(*team), by_time_taken);
	uint64_t median_ns = team[count / 2].took_ns;
	printf("%.1f %.1f %.1f %.1f\n", (double)median_ns / 1e3,
	       (double)team[count - 1].took_ns / 1e3, (double)(last_ns - first_ns) / 1e3,
	       (double)cpu_ns / (double)count / 1e3);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	unsigned count = argc == 2 ? (unsigned)strtoul(argv[1], NULL, 10) : 0;
	PC_AUTO(free) struct member *team = count ? calloc(count, sizeof(*team)) : NULL;

	if (!team)
		return EXIT_FAILURE;
	pthread_barrier_init(&released, NULL, count);
	pthread_barrier_init(&through, NULL, count + 1);
	pthread_barrier_init(&dismissed, NULL, count + 1);
	for (unsigned i = 0; i < count; i++)
		if (pthread_create(&team[i].thread, NULL, run, &team[i]) != 0)
			_exit(EXIT_FAILURE);

	pthread_barrier_wait(&through);
	print_times(team, count);
	while (getchar() != EOF)
		continue;
	pthread_barrier_wait(&dismissed);
	for (unsigned i = 0; i < count; i++)
		pthread_join(team[i].thread, NULL);
	return EXIT_SUCCESS;
}
