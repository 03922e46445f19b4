/*
 * Usage: many-paths THREADS PATHS. Each thread in turn ends one call of each of that many regions.
 * It then prints its resident KiB, so that a parent can tell how much the exit adds.
 */
#include <pcclient.h>
#include <pthread.h>
#include <sys/resource.h>

#include "proto/base.h"

static long n_paths;

static void *end_regions(void *unused)
{
	char name[32];

	for (long i = 0; i < n_paths; i++) {
		snprintf(name, sizeof(name), "region-%ld", i);
		pc_region_begin(name);
		pc_region_end(name);
	}
	return unused;
}

int main(int argc, char **argv)
{
	struct rusage usage;

	if (argc != 3)
		return EXIT_FAILURE;
	n_paths = strtol(argv[2], NULL, 10);
	for (long i = strtol(argv[1], NULL, 10); i > 0; i--) {
		pthread_t thread;

		if (pthread_create(&thread, NULL, end_regions, NULL) != 0) {
			fputs("many-paths: cannot start a thread\n", stderr);
			return EXIT_FAILURE;
		}
		pthread_join(thread, NULL);
	}
	getrusage(RUSAGE_SELF, &usage);
	printf("%ld\n", usage.ru_maxrss);
	return 0;
}
