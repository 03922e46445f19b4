/*
 * What a begin and an end cost, in libpcclient, in PAPI and at the floor. Events come from
 * PC_EVENTS and PAPI_EVENTS. Each command prints numbers on one line.
 *
 *   instructions KIND  instructions in a pair, those of system calls included
 *   time KIND...       median nanoseconds in a pair, for each kind, interleaved
 *   memory KIND CALLS  bytes that memory grows from 1,000 calls to that many
 */
#include <linux/perf_event.h>
#include <papi.h>
#include <pcclient.h>
#include <string.h>
#include <sys/syscall.h>

#include "proto/base.h"
#include "tests/workloads/known.h"

enum {
	WORK = 10000, /* iterations, which take some microseconds */
	PAIRS = 2000,
	ROUNDS = 101,
	KINDS_MAX = 4,
};

static int bare_group;
static struct pc_counter *unmeasured;

static void check(bool ok, const char *what)
{
	if (!ok) {
		fprintf(stderr, "%s failed: %s\n", what, pc_last_error());
		exit(EXIT_FAILURE);
	}
}

static int open_event(uint32_t type, uint64_t config, int leader)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = type,
		.config = config,

		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
		               PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, leader, 0);

	check(fd >= 0, "perf_event_open");
	return fd;
}

static uint64_t read_leader(int fd)
{
	uint64_t data[8];

	check(read(fd, data, sizeof(data)) > 0, "read");
	return data[3];
}

/* Each does that many pairs. The loop's own few instructions are measured as "nothing". */

static void nothing(uint64_t pairs)
{
	while (pairs--)
		__asm__ volatile("");
}

static void ours(uint64_t pairs)
{
	check(pc_region_begin("empty") == 0 && pc_region_end("empty") == 0, "a region");
	while (--pairs) {
		pc_region_begin("empty");
		pc_region_end("empty");
	}
}

static void papi(uint64_t pairs)
{
	check(PAPI_hl_region_begin("empty") == PAPI_OK && PAPI_hl_region_end("empty") == PAPI_OK,
	      "PAPI");
	while (--pairs) {
		PAPI_hl_region_begin("empty");
		PAPI_hl_region_end("empty");
	}
}

static void bare_reads(uint64_t pairs)
{
	if (!bare_group) {
		bare_group = open_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, -1);
		open_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, bare_group);
		open_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, bare_group);
	}
	while (pairs--) {
		read_leader(bare_group);
		read_leader(bare_group);
	}
}

/* With as much time between the two reads as makes the library check its descriptor. */
static void ours_with_work(uint64_t pairs)
{
	while (pairs--) {
		pc_region_begin("work");
		known_loop(WORK);
		pc_region_end("work");
	}
}

static void bare_reads_with_work(uint64_t pairs)
{
	bare_reads(0);
	while (pairs--) {
		read_leader(bare_group);
		known_loop(WORK);
		read_leader(bare_group);
	}
}

static void only_work(uint64_t pairs)
{
	while (pairs--)
		known_loop(WORK);
}

static void additions(uint64_t count)
{
	if (!unmeasured)
		pc_counter_publish("unmeasured", &unmeasured);
	while (count--)
		pc_counter_add(unmeasured, 1);
}

typedef void kind(uint64_t pairs);

static kind *kind_named(const char *name)
{
	static const struct {
		const char *name;
		kind *run;
	} kinds[] = {
		{ "ours", ours },
		{ "papi", papi },
		{ "bare", bare_reads },
		{ "add", additions },
		{ "ours-with-work", ours_with_work },
		{ "bare-with-work", bare_reads_with_work },
		{ "work", only_work },
	};

	for (size_t i = 0; i < PC_LENGTH(kinds); i++)
		if (strcmp(kinds[i].name, name) == 0)
			return kinds[i].run;
	exit(EXIT_FAILURE);
}

static double instructions_in(kind *run)
{
	run(10);

	PC_AUTO(close) int counter = open_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, -1);
	uint64_t start = read_leader(counter);
	run(PAIRS);
	return (double)(read_leader(counter) - start) / PAIRS;
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static void print_times(char **names, int count)
{
	static double times[KINDS_MAX][ROUNDS];

	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < count; i++) {
			uint64_t start = pc_now_ns();

			kind_named(names[i])(PAIRS);
			times[i][round] = (double)(pc_now_ns() - start) / PAIRS;
		}
	}
	for (int i = 0; i < count; i++) {
		qsort(times[i], ROUNDS, sizeof(double), by_value);
		printf("%.1f ", times[i][ROUNDS / 2]);
	}
}

/* Unlike statm's, this figure is exact. Pages of program files are left out. */
static long resident_bytes(void)
{
	PC_AUTO(fclose) FILE *file = fopen("/proc/self/smaps_rollup", "r");
	char line[128];
	long total = 0, kilobytes;

	while (file && fgets(line, sizeof(line), file))
		if (sscanf(line, "Pss_Anon: %ld", &kilobytes) == 1 ||
		    sscanf(line, "Pss_Shmem: %ld", &kilobytes) == 1)
			total += kilobytes * 1024;
	return total;
}

static void print_growth(kind *run, uint64_t calls)
{
	run(1000);
	resident_bytes();

	long before = resident_bytes();
	run(calls - 1000);
	printf("%ld", resident_bytes() - before);
}

int main(int argc, char **argv)
{
	bool counts_instructions = argc == 3 && strcmp(argv[1], "instructions") == 0;

	if (counts_instructions)
		printf("%.1f", instructions_in(kind_named(argv[2])) - instructions_in(nothing));
	else if (argc > 2 && argc <= 2 + KINDS_MAX && strcmp(argv[1], "time") == 0)
		print_times(argv + 2, argc - 2);
	else if (argc == 4 && strcmp(argv[1], "memory") == 0)
		print_growth(kind_named(argv[2]), strtoull(argv[3], NULL, 10));
	else
		return EXIT_FAILURE;
	putchar('\n');

	/* The other commands need no reports, and PAPI's would be huge. */
	fflush(stdout);
	if (!counts_instructions)
		_exit(EXIT_SUCCESS);
	return EXIT_SUCCESS;
}
