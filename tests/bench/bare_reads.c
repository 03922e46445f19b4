/*
 * Usage: bench-bare-reads CGROUP...
 * Opens a group of four events on each cgroup and CPU, and prints the milliseconds that reading
 * them all takes.
 */
#include <fcntl.h>
#include <linux/perf_event.h>

#include <sys/syscall.h>

#include "proto/base.h"

enum {
	ROUNDS = 20,
};

static int open_event(uint64_t config, int cgroup, int cpu, int leader)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = config,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
		               PERF_FORMAT_GROUP,
	};
	long fd = syscall(SYS_perf_event_open, &attr, cgroup, cpu, leader, PERF_FLAG_PID_CGROUP);

	if (fd < 0) {
		perror("perf_event_open");
		exit(EXIT_FAILURE);
	}
	return (int)fd;
}

int main(int argc, char **argv)
{
	static int leaders[1 << 20];
	size_t count = 0;
	uint64_t data[8];

	for (int i = 1; i < argc; i++) {
		PC_AUTO(close) int cgroup = open(argv[i], O_RDONLY | O_CLOEXEC);

		for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
			leaders[count++] = open_event(PERF_COUNT_SW_TASK_CLOCK, cgroup, cpu, -1);
			for (uint64_t config = PERF_COUNT_SW_PAGE_FAULTS;
			     config <= PERF_COUNT_SW_CPU_MIGRATIONS; config++)
				open_event(config, cgroup, cpu, leaders[count - 1]);
		}
	}

	uint64_t start = pc_now_ns();
	for (size_t i = 0; i < ROUNDS * count; i++)
		if (read(leaders[i % count], data, sizeof(data)) < 0)
			return EXIT_FAILURE;
	printf("%.3f\n", (double)(pc_now_ns() - start) / ROUNDS / 1e6);
	return EXIT_SUCCESS;
}
