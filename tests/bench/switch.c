/*
 * Prints the nanoseconds that a context switch takes between two processes on one CPU, of which
 * the second is in the cgroup whose cgroup.procs is the argument.
 */
#include <fcntl.h>
#include <sched.h>
#include <sys/wait.h>

#include "proto/base.h"

enum {
	ROUND_TRIPS = 20000,
};

static void relay(int from, int to)
{
	char token;

	if (read(from, &token, 1) != 1 || write(to, &token, 1) != 1)
		exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
	int there[2], back[2];
	cpu_set_t one_cpu;

	CPU_ZERO(&one_cpu);
	CPU_SET(0, &one_cpu);
	if (argc != 2 || sched_setaffinity(0, sizeof(one_cpu), &one_cpu) < 0 || pipe(there) < 0 ||
	    pipe(back) < 0)
		return EXIT_FAILURE;

	if (fork() == 0) {
		close(there[1]);
		if (dprintf(open(argv[1], O_WRONLY), "0") > 0 && write(back[1], "", 1) == 1)
			for (;;)
				relay(there[0], back[1]);
		return EXIT_FAILURE;
	}
	close(back[1]);
	relay(back[0], there[1]);

	uint64_t start = pc_now_ns();
	for (int i = 0; i < ROUND_TRIPS; i++)
		relay(back[0], there[1]);
	printf("%.1f\n", (double)(pc_now_ns() - start) / (2 * ROUND_TRIPS));

	close(there[1]);
	wait(NULL);
	return EXIT_SUCCESS;
}
