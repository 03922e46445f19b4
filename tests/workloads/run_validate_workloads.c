/*
 * Single-steps each assembly kernel of "pcctl validate", and prints the instructions in one round.
 * That needs no PMU, so it can check the kernels as any compiler builds them.
 */
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "cli/validate_workloads.h"

static long steps_of(const struct workload *workload, uint64_t rounds)
{
	static char memory[1 << 16];
	long steps = 0;
	int status;

	pid_t child = fork();
	if (child == 0) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		raise(SIGSTOP);
		workload->run(rounds, memory, sizeof(memory));
		_exit(EXIT_SUCCESS);
	}
	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status) &&
	       ptrace(PTRACE_SINGLESTEP, child, NULL, NULL) == 0)
		steps++;
	return steps;
}

int main(void)
{
	for (const struct workload *workload = workloads; workload->event; workload++)
		if (strcmp(workload->event, "page-faults") != 0 &&
		    strcmp(workload->event, "context-switches") != 0)
			printf("%s %.1f\n", workload->event,
			       (double)(steps_of(workload, 300) - steps_of(workload, 100)) / 200);
	return EXIT_SUCCESS;
}
