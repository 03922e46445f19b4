/*
 * Usage: PROGRAM instructions|time read|pair|component
 * Prints the cost of one PAPI_read, or of a high-level begin and end, of the events in PAPI_EVENTS,
 * or that of the first PAPI_get_component_info, with PAPI_library_init.
 * The same source is linked against real PAPI and against the layer.
 */
#include <linux/perf_event.h>
#include <papi.h>
#include <string.h>
#include <sys/syscall.h>

#include "proto/base.h"

enum {
	CALLS = 20000,
};

static int set = PAPI_NULL;

static void check(bool ok)
{
	if (!ok) {
		PAPI_perror("the benchmark failed");
		exit(EXIT_FAILURE);
	}
}

static void reads(int count)
{
	long long values[8];

	while (count--)
		check(PAPI_read(set, values) == PAPI_OK);
}

static void pairs(int count)
{
	while (count--)
		check(PAPI_hl_region_begin("empty") == PAPI_OK &&
		      PAPI_hl_region_end("empty") == PAPI_OK);
}

static void start_set(void)
{
	char *names = getenv("PAPI_EVENTS");

	check(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT &&
	      PAPI_create_eventset(&set) == PAPI_OK);
	while (names)
		check(PAPI_add_named_event(set, strsep(&names, ",")) == PAPI_OK);
	check(PAPI_start(set) == PAPI_OK);
}

/* In both modes, so that system calls are included. */
static uint64_t instructions_so_far(void)
{
	static int fd;
	struct perf_event_attr attr = { .size = sizeof(attr),
		                        .config = PERF_COUNT_HW_INSTRUCTIONS };
	uint64_t count = 0;

	if (!fd)
		fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	check(read(fd, &count, sizeof(count)) > 0);
	return count;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return EXIT_FAILURE;

	uint64_t (*clock)(void) = strcmp(argv[1], "time") == 0 ? pc_now_ns : instructions_so_far;
	if (strcmp(argv[2], "component") == 0) {
		uint64_t start = clock();

		check(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT &&
		      !PAPI_get_component_info(0)->disabled);
		printf("%.1f\n", (double)(clock() - start));
		return EXIT_SUCCESS;
	}

	void (*run)(int) = strcmp(argv[2], "read") == 0 ? reads : pairs;
	if (run == reads)
		start_set();
	run(10);

	uint64_t start = clock();
	run(CALLS);
	printf("%.1f\n", (double)(clock() - start) / CALLS);

	/* Real PAPI's report would be huge. */
	fflush(stdout);
	_exit(EXIT_SUCCESS);
}
