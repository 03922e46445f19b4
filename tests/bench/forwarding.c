/* Prints what perf_event's calls take, in nanoseconds: a leader's open, a member's, a read, a
 * close. */
#include "tests/workloads/perf_event.h"

enum {
	ROUNDS = 2001,
	STEPS = 4,
};

static int by_size(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

static uint64_t lap(uint64_t *since_ns)
{
	uint64_t before_ns = *since_ns;

	*since_ns = pc_now_ns();
	return *since_ns - before_ns;
}

int main(void)
{
	static uint64_t times[STEPS][ROUNDS];
	struct perf_event_attr attr = user_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);

	for (size_t round = 0; round < ROUNDS; round++) {
		uint64_t since_ns = pc_now_ns(), count;

		int leader = perf_event_open(&attr, 0, -1, -1, 0);
		times[0][round] = lap(&since_ns);
		int member = perf_event_open(&attr, 0, -1, leader, 0);
		times[1][round] = lap(&since_ns);
		if (read(member, &count, sizeof(count)) < 0)
			return 1;
		times[2][round] = lap(&since_ns);
		close(member);
		lap(&since_ns);
		close(leader);
		times[3][round] = lap(&since_ns);
	}
	for (size_t step = 0; step < STEPS; step++) {
		qsort(times[step], ROUNDS, sizeof(uint64_t), by_size);
		printf("%llu\n", (unsigned long long)times[step][ROUNDS / 2]);
	}
	return 0;
}
