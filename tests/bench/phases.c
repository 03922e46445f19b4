/*
 * Alternates between user mode and kernel mode, so that user-mode events come and go.
 *
 *   phases SECONDS regular MS    each phase lasts MS
 *   phases SECONDS irregular MS  each lasts a random time, MS on average
 *   phases SECONDS bursty MS     user mode comes in bursts of MS, a tenth of the time
 *
 * It prints its own user-mode cycles, from a counter that is always on.
 */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/random.h>

#include "proto/base.h"
#include "tests/workloads/known.h"
#include "tests/workloads/pinned.h"

static void spend_until(double deadline_ns, bool in_kernel)
{
	static char noise[4096];

	while ((double)pc_now_ns() < deadline_ns) {
		if (!in_kernel)
			known_loop(20000);
		else if (getrandom(noise, sizeof(noise), GRND_NONBLOCK) < 0)
			exit(EXIT_FAILURE);
	}
}

static double phase_ms(const char *pattern, double ms, bool in_kernel)
{
	double random_length = -log(1 - drand48());

	if (strcmp(pattern, "irregular") == 0)
		return ms * random_length;
	return strcmp(pattern, "bursty") == 0 && in_kernel ? 9 * ms * random_length : ms;
}

int main(int argc, char **argv)
{
	int truth = open_pinned(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 0, -1);
	uint64_t cycles;

	if (argc != 4 || truth < 0)
		return EXIT_FAILURE;

	double now = (double)pc_now_ns(), end = now + strtod(argv[1], NULL) * 1e9;
	for (bool in_kernel = false; now < end; in_kernel = !in_kernel) {
		now += phase_ms(argv[2], strtod(argv[3], NULL), in_kernel) * 1e6;
		spend_until(fmin(now, end), in_kernel);
	}
	if (read(truth, &cycles, sizeof(cycles)) != sizeof(cycles))
		return EXIT_FAILURE;
	printf("%" PRIu64 "\n", cycles);
	return EXIT_SUCCESS;
}
