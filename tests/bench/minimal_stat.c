/* The floor for "stat": one event on one command, with no daemon and no checks. */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "proto/base.h"

int main(int argc, char **argv)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.inherit = 1,
	};
	int counter = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	uint64_t count;

	if (argc < 2 || counter < 0)
		return EXIT_FAILURE;
	if (fork() == 0)
		return execvp(argv[1], argv + 1);
	wait(NULL);
	if (read(counter, &count, sizeof(count)) != sizeof(count))
		return EXIT_FAILURE;
	fprintf(stderr, "%" PRIu64 "\n", count);
	return EXIT_SUCCESS;
}
