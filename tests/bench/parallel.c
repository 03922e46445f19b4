/* Usage: bench-parallel THREADS REGIONS MICROSECONDS. It prints how many seconds the regions took.
 */
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Each step waits for the last, so it takes about as long on any recent CPU. */
static void compute(long microseconds)
{
	uint64_t number = 1;

	for (long step = 0; step < 1000 * microseconds; step++) {
		number *= UINT64_C(0x9e3779b97f4a7c15);
		__asm__ volatile("" : "+r"(number));
	}
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;

	long regions = strtol(argv[2], NULL, 10), microseconds = strtol(argv[3], NULL, 10);
	omp_set_num_threads((int)strtol(argv[1], NULL, 10));

	double start = omp_get_wtime();
	for (long i = 0; i < regions; i++) {
#pragma omp parallel
		compute(microseconds);
	}
	printf("%.9f\n", omp_get_wtime() - start);
	return 0;
}
