/*
 * Usage: bench-arrivals PREFIX ROUNDS PID...
 * Makes and removes a cgroup in each round, and prints the nanoseconds of CPU time that those
 * processes spent on each of the two changes. That includes the kernel's work for them.
 */
#include <stdio.h>
#include <sys/stat.h>

#include "proto/base.h"

static uint64_t spent_ns(char **pids)
{
	uint64_t sum = 0;

	for (; *pids; pids++) {
		struct timespec spent;
		clockid_t clock;

		if (clock_getcpuclockid((pid_t)strtol(*pids, NULL, 10), &clock) != 0 ||
		    clock_gettime(clock, &spent) < 0)
			exit(EXIT_FAILURE);
		sum += pc_timespec_ns(spent);
	}
	return sum;
}

/* A change is over once they have begun on it, and have then been idle for a moment. */
static uint64_t cost_since(uint64_t before_ns, char **pids)
{
	uint64_t last_ns, now_ns = spent_ns(pids);

	do {
		usleep(300);
		last_ns = now_ns;
		now_ns = spent_ns(pids);
	} while (now_ns != last_ns || now_ns == before_ns);
	return now_ns - before_ns;
}

int main(int argc, char **argv)
{
	char path[256];

	if (argc < 4)
		return EXIT_FAILURE;
	for (long round = strtol(argv[2], NULL, 10); round > 0; round--) {
		snprintf(path, sizeof(path), "%s%ld", argv[1], round);

		uint64_t before_ns = spent_ns(argv + 3);
		if (mkdir(path, 0755) < 0)
			return EXIT_FAILURE;
		uint64_t arrival_ns = cost_since(before_ns, argv + 3);

		before_ns = spent_ns(argv + 3);
		if (rmdir(path) < 0)
			return EXIT_FAILURE;
		printf("%.0f %.0f\n", (double)arrival_ns, (double)cost_since(before_ns, argv + 3));
	}
	return EXIT_SUCCESS;
}
