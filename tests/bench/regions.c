/*
 * What a begin and an end cost, in libpcclient, in PAPI and at the floor. Events come from
 * PC_EVENTS and PAPI_EVENTS. Each command prints numbers on one line.
 *
 *   instructions KIND  instructions in a pair, those of system calls included
 *   time KIND...       median nanoseconds in a pair, for each kind, interleaved
 *   memory KIND CALLS  bytes that memory grows from 1,000 calls to that many
 *   faults             median nanoseconds of a page fault, in a region that has very many
 */
#include <linux/perf_event.h>
#include <papi.h>
#include <pcclient.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "proto/base.h"

enum {
	FAULTS = 4096,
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

static inline void empty_regions(uint64_t pairs, const char *name)
{
	check(pc_region_begin(name) == 0 && pc_region_end(name) == 0, "a region");
	while (--pairs) {
		pc_region_begin(name);
		pc_region_end(name);
	}
}

static void ours(uint64_t pairs)
{
	empty_regions(pairs, "empty");
}

static void ours_by_handle(uint64_t pairs)
{
	empty_regions(pairs, pc_region_handle((char[]){ "by handle" }));
}

static void ours_by_text(uint64_t pairs)
{
	empty_regions(pairs, (char[]){ "by text" });
}

/* Half of the pairs have another inside them. */
static void ours_nested(uint64_t pairs)
{
	for (pairs /= 2; pairs--;) {
		pc_region_begin("outer");
		pc_region_begin("inner");
		pc_region_end("inner");
		pc_region_end("outer");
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
		open_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS, bare_group);
	}
	while (pairs--) {
		read_leader(bare_group);
		read_leader(bare_group);
	}
}

static void take_faults(size_t count)
{
	size_t size = (size_t)getpagesize();
	volatile char *pages = mmap(NULL, count * size, PROT_READ | PROT_WRITE,
	                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	check(pages != MAP_FAILED, "mmap");
	madvise((void *)pages, count * size, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < count; i++)
		pages[i * size] = 1;
	munmap((void *)pages, count * size);
}

/* The worst case for the library: each end has to make its system calls. */
static void ours_with_fault(uint64_t pairs)
{
	while (pairs--) {
		pc_region_begin("fault");
		take_faults(1);
		pc_region_end("fault");
	}
}

static void bare_reads_with_fault(uint64_t pairs)
{
	bare_reads(0);
	while (pairs--) {
		read_leader(bare_group);
		take_faults(1);
		read_leader(bare_group);
	}
}

static void only_faults(uint64_t pairs)
{
	while (pairs--)
		take_faults(1);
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
		{ "handle", ours_by_handle },
		{ "text", ours_by_text },
		{ "nested", ours_nested },
		{ "ours-with-fault", ours_with_fault },
		{ "bare-with-fault", bare_reads_with_fault },
		{ "fault", only_faults },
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
	uint64_t least = UINT64_MAX;

	/* A timer's tick would add several instructions to each pair of its round. */
	for (int round = 0; round < 3; round++) {
		uint64_t start = read_leader(counter);

		run(PAIRS);
		uint64_t count = read_leader(counter) - start;
		least = count < least ? count : least;
	}
	return (double)least / PAIRS;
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

static void print_fault_time(void)
{
	double times[11];

	for (size_t round = 0; round < PC_LENGTH(times); round++) {
		check(pc_region_begin("faults") == 0, "a region");
		uint64_t start = pc_now_ns();
		take_faults(FAULTS);
		pc_region_end("faults");
		times[round] = (double)(pc_now_ns() - start) / FAULTS;
	}
	qsort(times, PC_LENGTH(times), sizeof(double), by_value);
	printf("%.1f", times[PC_LENGTH(times) / 2]);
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
	else if (argc == 2 && strcmp(argv[1], "faults") == 0)
		print_fault_time();
	else
		return EXIT_FAILURE;
	putchar('\n');

	/* The other commands need no reports, and PAPI's would be huge. */
	fflush(stdout);
	if (!counts_instructions)
		_exit(EXIT_SUCCESS);
	return EXIT_SUCCESS;
}
